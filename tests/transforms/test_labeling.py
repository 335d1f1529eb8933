import apache_beam as beam
import pytest
from apache_beam.testing.util import assert_that, equal_to
from apache_beam.transforms import window

from pipelines import Labeler
from pipelines.errors import TweetsiftError, UsageError
from pipelines.transforms import LabelTweets

# DirectRunner would download Prism.
RUNNER = "apache_beam.runners.portability.fn_api_runner.FnApiRunner"


def test_dicts_keep_their_fields_and_gain_the_labels(invent):
    texts = [text for text, _ in invent(4200)] + ["", None]
    labels = Labeler.load().label(texts).drop_columns("text").to_pylist()
    tweets = [{"n": number, "body": text} for number, text in enumerate(texts)]
    expected = [tweet | row for tweet, row in zip(tweets, labels, strict=True)]

    def check(found):
        assert sorted(found, key=lambda row: row["n"]) == expected

    with beam.Pipeline(RUNNER) as pipeline:
        assert_that(pipeline | beam.Create(tweets) | LabelTweets(text_field="body"), check)


def test_a_taken_name_gets_a_prefix_and_thresholds_apply():
    tweet = {"text": "Lovely lunch with a friend", "Model": "mine", "input_Model": "also mine"}
    with beam.Pipeline(RUNNER) as pipeline:
        labelled = pipeline | beam.Create([tweet]) | LabelTweets("default", thresholds={"disaster": 0})
        fields = labelled | beam.Map(
            lambda row: (row["input_input_Model"], row["input_Model"], row["disaster"])
        )
        assert_that(fields, equal_to([("mine", "also mine", True)]))


def test_windows_and_timestamps_stay():
    def place(row, time=beam.DoFn.TimestampParam, span=beam.DoFn.WindowParam):
        return row["at"], int(time), int(span.start)

    with beam.Pipeline(RUNNER) as pipeline:
        placed = (
            pipeline
            | beam.Create([12, 27])
            | beam.Map(lambda at: window.TimestampedValue({"text": "rain", "at": at}, at))
            | beam.WindowInto(window.SlidingWindows(20, 10))
            | LabelTweets()
            | beam.Map(place)
        )
        assert_that(placed, equal_to([(12, 12, 0), (12, 12, 10), (27, 27, 10), (27, 27, 20)]))


def test_wrong_options_fail_on_construction():
    with pytest.raises(TweetsiftError, match="not a bundle"):
        LabelTweets("gone")
    with pytest.raises(UsageError, match="no threshold"):
        LabelTweets(thresholds={"weather": 0.5})


def test_a_missing_text_field_is_an_error_not_an_empty_tweet():
    with pytest.raises(TweetsiftError, match="text_field"), beam.Pipeline(RUNNER) as pipeline:
        pipeline | beam.Create([{"body": "rain"}]) | LabelTweets()
