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
# Settings for more ranks than cores, in a container, with no network. Most are Open MPI's.
ONE_MACHINE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm_rsh_agent": "false",
    "MPIEXEC_TIMEOUT": "600",
    "ASAN_OPTIONS": "detect_leaks=0",
}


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
