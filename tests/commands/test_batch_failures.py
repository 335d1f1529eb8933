"""Crashes, interruptions, full disks, and what the job does to the machine that it runs on."""

import fcntl
import ipaddress
import os
import pty
import random
import resource
import shutil
import signal
import termios
import time
from contextlib import suppress

import psutil
import pytest

from pipelines.errors import TweetsiftError


@pytest.fixture
def start(spawn, big, tmp_path):
    def job(*flags, **options):
        return spawn("pipelines.label_batch", "--input", big, "--output", tmp_path / "out", *flags, **options)

    return job


def parts(tmp_path):
    return set(tmp_path.glob("out/*.parquet"))


def test_kill_9_at_any_moment_then_the_same_command_gives_the_same_folder(
    start, undisturbed, contents, tmp_path
):
    draw = random.Random(0)
    job = start()
    job.until((tmp_path / "out").exists)
    job.kill()
    unfinished = 0
    for _ in range(4):
        job.wait()
        unfinished += not (tmp_path / "out/_manifest.json").exists()
        before = parts(tmp_path)
        job = start()
        while parts(tmp_path) == before and job.poll() is None:
            time.sleep(0.005)
        time.sleep(draw.uniform(0, 0.03))
        job.kill()
    job.wait()
    start().finish()
    assert unfinished >= 2
    assert contents(tmp_path / "out") == contents(undisturbed)


def test_a_second_run_writes_only_the_missing_or_damaged_parts(label, big, undisturbed, contents, tmp_path):
    out = shutil.copytree(undisturbed, tmp_path / "out")
    missing, damaged, *sound = sorted(out.glob("*.parquet"))
    missing.unlink()
    damaged.write_bytes(b"PAR1")
    (out / "_tmp-0123456789abcdef").write_bytes(b"half a part")
    inodes = [part.stat().st_ino for part in sound]
    label(big, out)
    assert contents(out) == contents(undisturbed)
    (out / "_manifest.json").unlink()
    label(big, out)
    assert contents(out) == contents(undisturbed)
    assert [part.stat().st_ino for part in sound] == inodes


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_is_a_message_and_an_unfinished_folder(start, tmp_path, number):
    job = start("--direct_num_workers=1")
    while not parts(tmp_path):
        assert job.poll() is None
        time.sleep(0.002)
    job.send_signal(number)
    assert job.finish(1).err.startswith("error: interrupted")
    assert not (tmp_path / "out/_manifest.json").exists()


def test_a_full_disk_is_a_message_and_the_same_command_recovers(start, undisturbed, contents, tmp_path):
    room = (undisturbed / "_run.json").stat().st_size + 1
    assert room < max(part.stat().st_size for part in undisturbed.glob("*.parquet"))
    job = start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))).finish(1)
    assert job.err.startswith(f"error: cannot write {tmp_path}/out/part-")
    assert not [*tmp_path.glob("out/_manifest.json"), *tmp_path.glob("out/_tmp*")]
    start().finish()
    assert contents(tmp_path / "out") == contents(undisturbed)


def test_two_runs_cannot_share_a_folder(label, samples, tmp_path):
    descriptor = os.open(tmp_path, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    with pytest.raises(TweetsiftError, match="another run is writing"):
        label(samples, tmp_path, "--overwrite")
    os.close(descriptor)


@pytest.mark.parametrize("flags", [[], ["--runner=DirectRunner", "--direct_running_mode=multi_threading"]])
def test_opens_no_socket_beyond_loopback_and_writes_nothing_at_home(start, tmp_path, flags):
    (home := tmp_path / "home").mkdir()
    # The guard in the process sees Python's sockets. This loop sees those of native libraries.
    job = start(*flags, env={"HOME": str(home), "XDG_CACHE_HOME": "", "ORT_DISABLE_TELEMETRY": ""})
    addresses, children = set(), set()
    while job.poll() is None:
        with suppress(psutil.Error):
            process = psutil.Process(job.pid)
            addresses |= {
                end.ip for each in process.net_connections() for end in (each.laddr, each.raddr) if end
            }
            children |= {child.name() for child in process.children()}
        time.sleep(0.02)
    job.finish()
    assert all(ipaddress.ip_address(address).is_loopback for address in addresses)
    assert not [name for name in children if "prism" in name]
    assert not list(home.iterdir())


def test_shows_a_progress_bar_on_a_terminal(start):
    reader, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    start(stderr=terminal).finish()
    assert b"%|" in os.read(reader, 10_000)
    os.close(reader)
    os.close(terminal)
