"""What the tests of the project share. CTest sets the environment."""

import os
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["KILN_BUILD"])
FLAGS = shlex.split(os.environ.get("CFLAGS", ""))


def run(*command, **settings):
    """Runs a command with more settings in its environment, and captures what it prints."""
    environment = os.environ | settings
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def working_backends():
    listing = run(BUILD / "bin/kiln", "info").stdout
    return [name.lower() for name in ("CPU", "CUDA", "OpenCL") if f"({name}," in listing]
