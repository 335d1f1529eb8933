"""Label tweets as they come, from Pub/Sub or standard input, and write them as Parquet."""

import sys
import time
from collections.abc import Sequence

from pipelines import cli
from pipelines.errors import UsageError
from pipelines.formats import ReadOptions
from pipelines.output.stream import StreamFolder
from pipelines.output.summary import speed, summary
from pipelines.streaming.inbox import Source
from pipelines.streaming.lines import Lines
from pipelines.streaming.names import check_name


def main(argv: Sequence[str] | None = None) -> None:
    started = time.monotonic()
    flags, beam_flags = _parser().parse_known_args(argv)
    options = ReadOptions.from_flags(flags)
    subscription = None if flags.input == "-" else flags.input
    if subscription:
        check_name("--input, unless it is -,", subscription, "subscriptions")
    if flags.alert_topic:
        check_name("--alert_topic", flags.alert_topic, "topics")

    # Beam takes seconds to import, which --help should not.
    from pipelines.transforms.labeling import Models
    from pipelines.transforms.local import LocalRunner
    from pipelines.transforms.runners import choose_runner, short_name
    from pipelines.transforms.stream import LabelSubscription, StreamJob, stream_locally

    runner_name = short_name(flags.runner)
    if runner_name != "direct" and not (runner_name == "dataflow" and subscription):
        raise UsageError("a stream runs on DirectRunner, or from a subscription on DataflowRunner.")
    runner = choose_runner(
        flags.runner, beam_flags if runner_name == "direct" else [*beam_flags, "--streaming"]
    )
    runner.check_paths({"--output": [flags.output], "--model": flags.model})
    models = Models(flags.model, dict(flags.threshold), flags.all_languages, runner.storage)
    folder = StreamFolder(flags.output, runner.storage)
    job = StreamJob(options, models, folder, flags.flush_seconds, flags.alert_topic)
    if not runner.only_prepares:
        # On Dataflow it is the workers' account that needs the permissions.
        _check_pubsub([subscription, flags.alert_topic], permission=runner_name == "direct")
        job.begin()

    if isinstance(runner, LocalRunner):
        tally = stream_locally(job, _source(subscription), runner)
        print(summary(tally, folder, speed(tally.counts.tweets, time.monotonic() - started)))
    else:
        runner.run(LabelSubscription(subscription, job), wait=False)


def _check_pubsub(names: list[str | None], permission: bool) -> None:
    for name in filter(None, names):
        from pipelines.streaming.pubsub import Resource

        Resource(name).check(permission)


def _source(subscription: str | None) -> Source:
    if subscription is None:
        return Lines(sys.stdin.fileno())
    from pipelines.streaming.subscription import Subscription

    return Subscription(subscription)


def _parser() -> cli.Parser:
    parser = cli.Parser(prog="python -m pipelines.label_stream", description=__doc__)
    add = parser.add_argument
    add("--input", metavar="projects/P/subscriptions/S|-", required=True, help="- is standard input")
    add(
        "--output",
        metavar="DIR",
        type=cli.folder_name,
        required=True,
        help="where the Parquet goes. A restart adds to it",
    )
    add(
        "--flush_seconds",
        metavar="N",
        type=cli.positive_number,
        default=10,
        help="the longest that a tweet waits for its part (default: %(default)s)",
    )
    add("--alert_topic", metavar="projects/P/topics/T", help="publish each disaster tweet there, as JSON")
    cli.add_model_flags(parser)
    ReadOptions.add_flags(parser)
    cli.add_runner_flags(parser, "DirectRunner (this machine, the default) or DataflowRunner")
    return parser


if __name__ == "__main__":
    cli.run(main)
