"""Where a stream's messages come from, how they are gathered into parts, and where alerts go. No Beam."""
