"""A server and a separate runner on loopback, used over HTTP as a script would."""

import contextlib
import json
import os
import socket
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from reports import Json, cases, show

Found = TypeVar("Found")

# A proxy named in the environment must not be asked for loopback.
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))
# A kernel that hangs would otherwise cost ten minutes. Compiling counts towards it.
CASE_TIMEOUT_S = 60


def wait_for(what: str, find: Callable[[], Found | None], seconds: float = 30) -> Found:
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.05)
    return found


def children_of(parent: int) -> list[int]:
    found: list[int] = []
    for task in Path(f"/proc/{parent}/task").iterdir():
        # A thread can end between the listing and the reading.
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            found += map(int, (task / "children").read_text().split())
    return found


@dataclass(frozen=True)
class Cluster:
    binary: Path
    url: str
    token: str
    runner_pid: int
    folder: Path

    def request(self, path: str, body: bytes | None = None) -> Json:
        headers = {"Authorization": f"Bearer {self.token}"}
        request = urllib.request.Request(f"{self.url}/api/v1{path}", body, headers)
        try:
            with HTTP.open(request, timeout=60) as response:
                return dict(json.load(response))
        except urllib.error.HTTPError as error:
            error.add_note(error.read().decode())
            raise

    def submit(self, **config: object) -> str:
        config = {"device": "cuda", "timeout": CASE_TIMEOUT_S} | config
        return str(self.request("/runs", json.dumps(config).encode())["id"])

    def wait(self, run_id: str) -> Json:
        """The run once it has ended. One that is given up on is cancelled, to free the GPU."""
        taken_by = time.monotonic() + 30
        try:
            while (run := self.request(f"/runs/{run_id}"))["status"] in ("queued", "running"):
                assert run["status"] == "running" or time.monotonic() < taken_by, run["waiting_for"]
                time.sleep(0.05)
        except BaseException:
            with contextlib.suppress(OSError):
                self.request(f"/runs/{run_id}/cancel", b"")
            raise
        return run

    def report(self, run_id: str) -> Json:
        """Waits for a run, which must succeed."""
        run = self.wait(run_id)
        assert run["status"] == "succeeded", run["error"]
        report = self.request(f"/runs/{run_id}/report")
        (self.folder / f"{run_id}.json").write_text(json.dumps(report))
        return report

    def run(self, **config: object) -> Json:
        """The report of a config, all of whose cases must be verified."""
        report = self.report(self.submit(**config))
        wrong = {case["label"]: case["reason"] for case in cases(report) if not case["verified"]}
        assert not wrong, wrong
        return report

    def measure(self, workload: str, **config: object) -> Json:
        """The printed report of one process's cases, each of which must be verified or skipped."""
        report = show(self.report(self.submit(workload=workload, **{"repeats": 1} | config)))
        ran = [case for case in cases(report) if case["status"] != "skipped"]
        assert all(case["verified"] for case in ran), report["warnings"]
        return report


@contextlib.contextmanager
def started(command: list[str | Path], log: Path, token: str = "") -> Iterator[int]:
    environment = os.environ | {"RIDGELINE_TOKEN": token, "NO_PROXY": "127.0.0.1"}
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=environment) as process,
    ):
        try:
            yield process.pid
        finally:
            process.terminate()


def answers(url: str) -> bool:
    with contextlib.suppress(OSError), HTTP.open(url, timeout=5):
        return True
    return False


@contextlib.contextmanager
def start(binary: Path, folder: Path) -> Iterator[Cluster]:
    def token(role: str) -> str:
        command = [str(binary), "token", "create", "--data", str(folder / "data"), "--role", role]
        return subprocess.check_output(command, text=True).strip()

    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    url, member_token, runner_token = f"http://{address}", token("member"), token("runner")
    serve: list[str | Path] = [binary, "serve", "--data", folder / "data", "--listen", address]
    runner: list[str | Path] = [binary, "runner", "--server", url, "--state", folder / "state"]
    with started([*serve, "--no-runner"], folder / "server.log"):
        wait_for("the server to answer", lambda: answers(f"{url}/healthz"))
        with started([*runner, "--allow-code"], folder / "runner.log", runner_token) as runner_pid:
            yield Cluster(binary, url, member_token, runner_pid, folder)
