#!/usr/bin/env bash
# Installs the package as its users do: from the checkout, and from a git URL of the last commit.
# Each must then work away from the checkout. The engine is built again, from ccache if that has it.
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
  env -i HOME="$scratch" PATH="$scratch/$1/bin" OCL_ICD_VENDORS=/none \
    python "$root/tests/packages/fast_path.py" BLAS
  echo "The package works when installed from the $1"
}

for way in checkout url; do python3 -m venv "$way"; done

CCACHE_BASEDIR=$root checkout/bin/pip install "$root"
check checkout

mkdir clones
TMPDIR=$scratch/clones CCACHE_BASEDIR=$scratch/clones \
  url/bin/pip install "git+file://$root@$(git -C "$root" rev-parse HEAD)"
check url
