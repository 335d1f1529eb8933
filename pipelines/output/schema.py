"""The order of a part's columns."""

import pyarrow as pa

from pipelines.errors import UsageError
from pipelines.formats.batch import TWEET_SCHEMA
from pipelines.inference.columns import with_pandas_metadata

# Labels go between the tweet's own columns and those that say where it came from.
_FIRST_LABEL = TWEET_SCHEMA.get_field_index("source_file")


def with_labels(tweets: pa.Table, labels: pa.Table) -> pa.Table:
    columns = tweets.columns
    columns[_FIRST_LABEL:_FIRST_LABEL] = labels.columns
    return pa.Table.from_arrays(columns, schema=labelled_schema(tweets.schema, labels.schema))


def labelled_schema(tweets: pa.Schema, labels: pa.Schema) -> pa.Schema:
    for name in {name.lower() for name in tweets.names} & {name.lower() for name in labels.names}:
        raise UsageError(
            f"the model's task {name} has the name of a tweet's column. Train it under another name."
        )
    fields = list(tweets)
    fields[_FIRST_LABEL:_FIRST_LABEL] = labels
    return with_pandas_metadata(pa.schema(fields))


def task_names(schema: pa.Schema) -> list[str]:
    """Of a part's schema, or a labeler's."""
    names = schema.names[: schema.get_field_index("unlabeled")]
    return [name for name in names if f"{name}_prob" in names]


def describe(schema: pa.Schema) -> dict[str, str]:
    return {field.name: str(field.type) for field in schema}
