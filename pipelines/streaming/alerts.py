"""Disaster tweets as JSON, for paging and dashboards."""

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

# An alert over Pub/Sub's limit could never be published, and would stop the stream for good.
_LONGEST_STRING = 50_000


def alerts(tweets: pa.Table) -> list[bytes]:
    flagged = tweets.filter(tweets["disaster"])
    columns = [
        pc.utf8_slice_codeunits(column, 0, _LONGEST_STRING) if column.type == pa.string() else column
        for column in flagged.columns
    ]
    return [msgspec.json.encode(row) for row in pa.table(columns, flagged.column_names).to_pylist()]
