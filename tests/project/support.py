"""What the tests of the project share. CTest sets the environment."""

import json
import os
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["KILN_BUILD"])
FLAGS = shlex.split(os.environ.get("CFLAGS", ""))
SKIPPED = 77


def run(*command, **settings):
    """Runs a command with more settings in its environment, and captures what it prints."""
    environment = os.environ | settings
    return subprocess.run(
        command, env=environment, capture_output=True, errors="replace", check=False
    )


def is_absent(backend):
    """Whether the machine lacks it. It is a failure if it is there and does not start."""
    result = run(BUILD / "bin/starts", KILN_BACKEND=backend)
    assert result.returncode in (0, SKIPPED), result.stdout + result.stderr
    return result.returncode == SKIPPED


def working_backends():
    """The CPU, and those that work on a GPU. OpenCL on a CPU is too slow for whole examples."""
    report = json.loads(run(BUILD / "bin/kiln", "doctor", "--json").stdout)
    for backend in report["backends"]:
        assert backend["works"] or is_absent(backend["name"].lower()), backend
    return ["cpu"] + [
        b["name"].lower() for b in report["backends"] if b["works"] and b["devices"][0]["gpu"]
    ]
