import threading
import time
from dataclasses import dataclass, field

import apache_beam as beam
import pytest

from pipelines.errors import TweetsiftError
from pipelines.transforms.local import LocalRunner, Resident


@dataclass(eq=False)
class Witness(Resident):
    seen: list = field(default_factory=list)
    meeting: threading.Barrier = field(default_factory=lambda: threading.Barrier(3, timeout=60))


def test_threads_work_side_by_side_even_on_what_one_item_expands_to():
    runner, witness = LocalRunner(["--direct_num_workers=3"]), Witness()

    def work(element):
        witness.meeting.wait()
        witness.seen.append(element)

    runner.run(runner.fan_out([6], range) | beam.Map(work))
    assert sorted(witness.seen) == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("failing", [0, 1])
def test_one_threads_failure_stops_the_others_and_keeps_its_message(failing, caplog):
    runner, witness = LocalRunner(["--direct_num_workers=2"]), Witness()

    def work(element):
        if element == failing:
            raise TweetsiftError("the cause")
        time.sleep(0.05)
        witness.seen.append(element)

    with pytest.raises(TweetsiftError, match=r"^the cause$"):
        runner.run(runner.fan_out([1000], range) | beam.Map(work))
    assert len(witness.seen) < 500
    assert not caplog.records
