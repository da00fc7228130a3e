#!/usr/bin/env bash
# Installs the package as its users do: from the checkout, from a git URL of the last commit, and as a
# wheel where no compiler can be found. Each must then work away from the checkout. The engine is
# built again, from ccache if that has it.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH
# CMake's own choice. pip's is the same compiler by another name, which ccache tells apart.
export CC=${CC:-cc} CXX=${CXX:-c++}
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_QUIET=1 CMAKE_BUILD_PARALLEL_LEVEL=$(nproc)

check() {
  env -i HOME="$scratch" PATH="$scratch/$1/bin" OCL_ICD_VENDORS=/none python - <<'PYTHON'
import json, pathlib, subprocess, sys
import kiln, numpy

folder = pathlib.Path(kiln.__file__).parent
assert folder.is_relative_to(sys.prefix), folder
assert (folder / "_core.pyi").exists() and (folder / "py.typed").exists()
a = numpy.random.default_rng(0).random((90, 90))
x = kiln.asarray(a)
numpy.testing.assert_allclose(kiln.linalg.solve(x, x @ kiln.sin(x)), numpy.sin(a), atol=1e-8)
report = json.loads(subprocess.check_output([sys.executable, "-m", "kiln", "doctor", "--json"]))
[blas] = (each["path"] for each in report["libraries"] if "BLAS and" in each["name"])
assert blas.startswith(sys.prefix), blas
PYTHON
  echo "The package works when installed from the $1"
}

for way in checkout url wheel; do python3 -m venv "$way"; done

CCACHE_BASEDIR=$root checkout/bin/pip install "$root"
check checkout

mkdir clones
TMPDIR=$scratch/clones CCACHE_BASEDIR=$scratch/clones \
  url/bin/pip install "git+file://$root@$(git -C "$root" rev-parse HEAD)"
check url

CCACHE_BASEDIR=$root wheel/bin/pip wheel --no-deps --wheel-dir wheels "$root"
PATH=$scratch/wheel/bin pip install --only-binary :all: wheels/kiln-*.whl
check wheel
