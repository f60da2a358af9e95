"""Starts a real Dask scheduler and workers on loopback."""

import os
import socket
import subprocess
import sys

from support import wait_for


class Cluster:
    def __init__(self, folder, env=None, protocol="tcp"):
        self.folder, self.protocol, self.processes = folder, protocol, []
        self.env = os.environ | (env or {})
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.address = f"{protocol}://127.0.0.1:{self.port}"

    def __enter__(self):
        self.start_scheduler()
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()

    def start_scheduler(self):
        flags = ["--port", self.port, "--protocol", self.protocol]
        self.scheduler = self._dask("scheduler", "Scheduler at", ["scheduler", *flags])

    def add_worker(self, name, threads=1, env=None):
        folder = self.folder / name
        flags = ["--nthreads", threads, "--no-nanny", "--local-directory", folder]
        return self._dask(name, "Registered to", ["worker", self.address, *flags], env)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def _dask(self, name, ready, words, env=None):
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with (self.folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(
                list(map(str, [sys.executable, "-m", "dask", *words, *loopback])),
                cwd=self.folder / name,
                env=self.env | (env or {}),
                stdout=log,
                stderr=log,
            )
        self.processes.append(process)
        wait_for(lambda: ready in self.log(name) or process.poll() is not None)
        assert process.poll() is None, self.log(name)
        return process
