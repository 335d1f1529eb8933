"""Real servers on loopback, for the benchmarks and the tests."""
