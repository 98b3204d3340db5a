"""Each fault strikes as its block begins, and is mended as it ends."""

import errno
import shutil
import signal
import time
from contextlib import closing, contextmanager

import redis

from tests.faults.client import QUESTION
from tests.faults.rig import POSTGRES, SMALL_DISK_BYTES
from tests.support.servers import wait_for

FULL_SECONDS = 25  # Longer than a task's three attempts take, which a full disk must not use up.


def end(process, how=signal.SIGKILL):
    process.send_signal(how)
    process.wait(60)


@contextmanager
def web_killed(rig, client):
    end(rig.web)
    yield
    rig.web = rig.start_web(rig.port)


@contextmanager
def worker_killed(rig, client):
    end(rig.worker)
    yield
    rig.worker = rig.start_worker()


@contextmanager
def worker_frozen(rig, client):
    """Once another has done its work it wakes, in the middle of that same work."""
    frozen = rig.worker
    frozen.send_signal(signal.SIGSTOP)
    rig.worker = rig.start_worker()
    yield
    frozen.send_signal(signal.SIGCONT)
    wait_for(lambda: client.get("status")["workers"] == 2, "the frozen worker to be back")


@contextmanager
def redis_stopped(rig, client):
    end(rig.redis)
    yield
    rig.start_redis()


@contextmanager
def redis_frozen(rig, client):
    rig.redis.send_signal(signal.SIGSTOP)
    yield
    rig.redis.send_signal(signal.SIGCONT)


@contextmanager
def redis_emptied(rig, client):
    """The worker stands still meanwhile, so that there are messages to lose."""
    rig.worker.send_signal(signal.SIGSTOP)
    for number in range(3):
        client.send(f"trace {number}", "traces", json=QUESTION).result()
    with closing(redis.Redis("127.0.0.1", rig.redis_port)) as queue:
        wait_for(lambda: list(queue.scan_iter(_type="list")), "a message in Redis")
        queue.flushall()
    rig.worker.send_signal(signal.SIGCONT)
    yield


@contextmanager
def redis_and_worker_killed(rig, client):
    with redis_stopped(rig, client), worker_killed(rig, client):
        yield


@contextmanager
def postgres_restarted(rig, client):
    end(rig.postgres, signal.SIGINT)
    yield
    rig.start_postgres()


@contextmanager
def postgres_crashed(rig, client):
    end(rig.postgres, signal.SIGQUIT)
    yield
    rig.start_postgres()
    assert "automatic recovery" in rig.postgres.log.read_text(), "PostgreSQL did not crash"


@contextmanager
def disk_filled(rig, client):
    disk = rig.folder / rig.small
    assert disk.is_mount(), "Only a disk of the rig's own is filled"
    assert shutil.disk_usage(disk).total <= SMALL_DISK_BYTES
    with (disk / "filler").open("wb", buffering=0) as filler:
        try:
            while filler.write(bytes(2**16)):
                pass
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
    yield
    (disk / "filler").unlink()
    if rig.database == POSTGRES and rig.postgres.poll() is not None:  # It could not write its log.
        rig.start_postgres()


def stay_full(since):
    time.sleep(max(0, since + FULL_SECONDS - time.monotonic()))
