"""The wall time, peak memory and CPU time of a command."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Usage(NamedTuple):
    seconds: float
    mebibytes: float
    cpu_seconds: float


def measure(command: list[str]) -> Usage:
    """Runs `command` from a bare interpreter, since a child's peak counts its parent's memory."""
    launcher = [sys.executable, "-S", __file__, *command]
    done = subprocess.run(launcher, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(f"error: {' '.join(command)} failed:\n{done.stderr[-4000:]}")
    return Usage(*map(float, done.stdout.split()))


def launch(command: list[str]) -> int:
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, resources = os.wait4(child.pid, 0)
    cpu_seconds = resources.ru_utime + resources.ru_stime
    print(time.perf_counter() - start, resources.ru_maxrss / 1024, cpu_seconds)
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(launch(sys.argv[1:]))
