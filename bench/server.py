"""A Ridgeline server of the benchmark's own, on loopback."""

import gzip
import json
import math
import os
import random
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, BinaryIO

HOST = "127.0.0.1"
# The width of the plot in a window of 1440 pixels.
PLOT_PIXELS = 1200
# The closest zoom that is asked for, in nanoseconds.
CLOSEST = 10_000


@dataclass(frozen=True)
class Server:
    port: int
    token: str
    pid: int
    headers: dict[str, str] = field(default_factory=dict)

    def connect(self) -> "closing[HTTPConnection]":
        return closing(HTTPConnection(HOST, self.port, timeout=600, blocksize=1 << 20))

    def call(self, method: str, path: str, body: BinaryIO | bytes | None = None) -> Any:
        with self.connect() as connection:
            return json.loads(self.send(connection, method, path, body) or "null")

    def send(
        self, connection: HTTPConnection, method: str, path: str, body: BinaryIO | bytes | None
    ) -> bytes:
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Accept-Encoding": "gzip",
            **self.headers,
        }
        if isinstance(body, bytes):
            headers["Content-Type"] = "application/json"
        connection.request(method, f"/api/v1{path}", body, headers)
        response = connection.getresponse()
        answer = response.read()
        if response.getheader("Content-Encoding") == "gzip":
            answer = gzip.decompress(answer)
        if response.status >= 300:
            raise SystemExit(f"error: {method} {path} answered {response.status}: {answer!r}")
        return answer

    def start_import(self, trace: Path) -> Any:
        with trace.open("rb") as body:
            return self.call("POST", f"/imports?name={trace.name}", body)

    def upload(self, trace: Path) -> str:
        """Imports a trace, and answers with its run's id once that has succeeded."""
        run = self.start_import(trace)
        while run["status"] in ("queued", "running"):
            time.sleep(0.02)
            run = self.call("GET", f"/runs/{run['id']}")
        if run["status"] != "succeeded":
            raise SystemExit(f"error: the import of {trace} ended as {run}")
        return str(run["id"])

    def sign_in(self) -> str:
        """Creates an account, and answers with its session's cookie."""
        invitation = self.call("POST", "/invitations", b'{"role": "member"}')["url"]
        secret = invitation.rsplit("/", 1)[1]
        account = json.dumps({"invitation": secret, "name": "benchmark", "password": secret})
        with self.connect() as connection:
            headers = {"Content-Type": "application/json"}
            connection.request("POST", "/api/v1/accounts", account, headers)
            return connection.getresponse().headers["Set-Cookie"].split(";")[0]

    def page(self, run: str) -> str:
        return f"http://{HOST}:{self.port}/runs/{run}"

    def link(self, run: str) -> str:
        return str(self.call("POST", f"/runs/{run}/shares", b"{}")["url"])

    def what_if_seconds(self, run: str, change: str) -> float:
        before = time.perf_counter()
        self.call("GET", f"/runs/{run}/what-if?change={change}")
        return time.perf_counter() - before

    def viewport_seconds(self, run: str, count: int) -> list[float]:
        """Times requests for every row at random places, spread evenly over all zoom levels."""
        layout = self.call("GET", f"/runs/{run}/timeline")
        first, last = layout["extent"]["start_ns"], layout["extent"]["end_ns"]
        tracks = [track for group in layout["groups"] for track in group["tracks"]]
        rows = ",".join(map(str, range(sum(track["row_count"] for track in tracks))))
        chance, times = random.Random(0), []
        with self.connect() as connection:
            for _ in range(count):
                length = int(math.exp(chance.uniform(math.log(CLOSEST), math.log(last - first))))
                start = chance.randint(first, last - length)
                query = f"from={start}&to={start + length}&pixels={PLOT_PIXELS}&rows={rows}"
                before = time.perf_counter()
                self.send(connection, "GET", f"/runs/{run}/timeline/view?{query}", None)
                times.append(time.perf_counter() - before)
        return times


@contextmanager
def serve(binary: Path, folder: Path) -> Iterator[Server]:
    with (
        tempfile.TemporaryDirectory(dir=folder) as data,
        start(binary, Path(data), folder / "server.log", "--no-runner") as server,
    ):
        yield server


@contextmanager
def start(binary: Path, data: Path, log_path: Path, *flags: str) -> Iterator[Server]:
    """Serves a data folder. Its own runner, if it has one, sees no GPU."""
    # It would warn that the folder is new.
    token = subprocess.check_output(
        [binary, "token", "create", "--data", data], text=True, stderr=subprocess.DEVNULL
    )
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command = [str(binary), "serve", "--data", str(data), "--listen", f"{HOST}:{port}", *flags]
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    with (
        log_path.open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, env=environment) as process,
    ):
        try:
            wait_until_listening(process, port, log.name)
            yield Server(port, token.strip(), process.pid)
        finally:
            process.kill()


def wait_until_listening(process: "subprocess.Popen[bytes]", port: int, log: str) -> None:
    while process.poll() is None:
        try:
            socket.create_connection((HOST, port)).close()
            return
        except ConnectionRefusedError:
            time.sleep(0.05)
    raise SystemExit(f"error: the server did not start; see {log}")
