"""Hosts in network namespaces, joined by a bridge. They have no route to anything else."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import tempfile
import time
from pathlib import Path

ENTER = Path(__file__).with_name("enter.sh")
SUBNET = "10.77.0.0/24"
ADDRESSES = {f"host{number}": f"10.77.0.{number + 1}" for number in range(3)}


def ip(*words):
    return subprocess.run(["ip", *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def wait_until(condition, seconds, what):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"{seconds} s have passed, waiting for {what()}"
        time.sleep(0.05)


class Job:
    """A command on a host, and what it has printed."""

    def __init__(self, command, log):
        self._log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, cwd=log.parent
            )

    def output(self):
        return self._log.read_text(errors="replace")

    def wait_for(self, words, seconds=180):
        wait_until(
            lambda: words in self.output() or self.process.poll() is not None,
            seconds,
            lambda: f"{words!r} in:\n{self.output()}",
        )
        assert words in self.output(), f"it ended without {words!r}:\n{self.output()}"

    def status(self, seconds=300):
        wait_until(
            lambda: self.process.poll() is not None, seconds, lambda: f"an end to:\n{self.output()}"
        )
        return self.process.returncode


class Network(contextlib.ExitStack):
    """The hosts share their files. Leaving the `with` block ends whatever runs on them."""

    def __enter__(self):
        self._jobs = []
        with contextlib.ExitStack() as undo:
            undo.push(self)
            self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="kiln-")))
            names = {"localhost": "127.0.0.1"} | ADDRESSES
            (self.folder / "hosts").write_text("".join(f"{a} {n}\n" for n, a in names.items()))
            (self.folder / "nsswitch.conf").write_text("hosts: files\n")
            self._add("switch")
            self._ip("switch", "link", "add", "name", "bridge0", "up", "type", "bridge")
            for host, address in ADDRESSES.items():
                (self.folder / host).mkdir()  # For what its killed processes leave behind.
                self._add(host)
                peer = "peer", "name", "eth0", "netns", self._namespace(host)
                self._ip("switch", "link", "add", "name", host, "type", "veth", *peer)
                self._ip("switch", "link", "set", "dev", host, "master", "bridge0", "up")
                self._ip(host, "address", "add", f"{address}/24", "dev", "eth0")
                for link in "lo", "eth0":
                    self._ip(host, "link", "set", "dev", link, "up")
            undo.pop_all()
        return self

    def shell(self):
        """What stands in for ssh."""
        return str(ENTER), str(self.folder)

    def start(self, host, *command, **settings):
        words = ["exec", "env", *(f"{k}={v}" for k, v in settings.items()), *map(str, command)]
        log = self.folder / f"{len(self._jobs)}.log"
        self._jobs.append(Job([*self.shell(), host, shlex.join(words)], log))
        return self._jobs[-1]

    def cut(self, host):
        """As if its cable were pulled: nobody is told, and its processes go on."""
        self._ip("switch", "link", "set", "dev", host, "down")

    def bytes_sent(self, host):
        [link] = json.loads(self._ip(host, "-json", "-stats", "link", "show", "dev", "eth0"))
        return link["stats64"]["tx"]["bytes"]

    def programs(self, host):
        """The name of each process that runs there."""
        names = []
        for pid in self._processes(host):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                names.append(Path(f"/proc/{pid}/comm").read_text().strip())
        return names

    def _processes(self, host):
        return [int(pid) for pid in ip("netns", "pids", self._namespace(host)).split()]

    def _namespace(self, host):
        return f"{self.folder.name}-{host}"

    def _ip(self, host, *words):
        return ip("-netns", self._namespace(host), *words)

    def _add(self, host):
        ip("netns", "add", self._namespace(host))
        self.callback(self._remove, host)

    def _remove(self, host):
        while pids := self._processes(host):
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.05)
        ip("netns", "delete", self._namespace(host))
        for job in self._jobs:
            job.process.poll()
