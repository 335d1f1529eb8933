"""The checks of Dataflow that need no connection. test_install.py has the other: staging."""

import pytest

from pipelines import label_batch, label_stream
from pipelines.errors import UsageError
from pipelines.formats import ReadOptions
from pipelines.output.batch import BatchFolder
from pipelines.transforms.batch import BatchJob, LabelFilesLater, label_files
from pipelines.transforms.labeling import Models
from pipelines.transforms.runner import Runner

DRY_RUN = [
    *("--runner=DataflowRunner", "--no_auth", "--project=test-project", "--region=us-central1"),
    *("--dry_run=True", "--temp_location=gs://bucket/tmp", "--output=gs://bucket/labeled"),
]
SUBSCRIPTION = "--input=projects/test-project/subscriptions/tweets"


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("label_batch", ["--input=gs://bucket/tweets/*.jsonl.gz"]),
        ("label_stream", [SUBSCRIPTION, "--alert_topic=projects/test-project/topics/alerts"]),
    ],
)
def test_the_options_and_the_graph_are_valid(spawn, checkout, command, flags):
    job = spawn(f"pipelines.{command}", *DRY_RUN, *flags, source=checkout).finish()
    assert job.out == "The options and the graph are valid. No job was started.\n"


@pytest.mark.parametrize(
    ("command", "flags", "message"),
    [
        (label_stream, [SUBSCRIPTION, "--output=labeled"], "--output labeled is on this machine"),
        (label_stream, [SUBSCRIPTION, "--model=bundles/mine"], "--model bundles/mine is on this machine"),
        (label_stream, [SUBSCRIPTION, "--temp_location="], "needs --temp_location"),
        (label_batch, ["--input=tweets.csv", "--model=default"], "--input tweets.csv is on this machine"),
    ],
)
def test_what_workers_cannot_see_is_refused(command, flags, message):
    with pytest.raises(UsageError, match=message):
        command.main([*DRY_RUN, *flags])


@pytest.mark.parametrize("later", [False, True])
def test_the_batch_graphs_that_dataflow_gets_give_a_local_runs_folder(
    big, undisturbed, contents, tmp_path, later
):
    runner = Runner("apache_beam.runners.portability.fn_api_runner.FnApiRunner", [])
    models, folder = Models([], {}, False, runner.storage), BatchFolder(str(tmp_path), runner.storage)
    job = BatchJob([str(big)], ReadOptions(), models, runner.storage, folder, overwrite=False)
    plan = job.plan()
    runner.run(LabelFilesLater(job) if later else label_files(job.begin(plan), plan.splits, runner))
    assert contents(tmp_path) == contents(undisturbed)
