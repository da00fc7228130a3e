#!/usr/bin/env bash
# Usage: tests/packages/wheel.sh x86_64|aarch64
# Installs that wheel in a root that has only Python, and runs the examples there, under qemu-user for
# Arm. The x86-64 wheel then runs Python's tests on a newer Python. It needs root, or sudo.
source "$(dirname "$0")/support.sh"

architecture=${1:?Name x86_64 or aarch64}
make_release "$architecture"
expect "consistent.with.the.following.platform.tag:.\"manylinux_2_27_$architecture\"" \
  "$packaging/bin/auditwheel" show "$wheel"

system=$scratch/root
make_python_root "$architecture" "$system"
expect "^$" find "$system" -name 'gcc' -type f -o -name 'cc1*' -o -name 'libLLVM*' -o -name 'libopenblas*'
cp --parents -r examples/python tests/python/test_examples.py tests/packages/fast_path.py "$system"
expect "CPU: works" "${python[@]}" -m kiln doctor --require cpu
# Only Kiln may print notices, not the libraries that it ships.
expect $'^(kiln: [^\n]*\n)*Python [0-9.]+ has its own BLAS LLVM Highway$' \
  "${python[@]}" /tests/packages/fast_path.py BLAS LLVM Highway
expect "Ran 1 test.*OK" "${python[@]}" -m unittest discover -s /tests/python
[[ $architecture == x86_64 ]] || exit 0

conda_environment "$root/build/toolchains/newer-python" python=3.14
build/toolchains/newer-python/bin/python -m venv "$scratch/newer"
"$scratch/newer/bin/pip" install --quiet --only-binary :all: --constraint scripts/requirements.txt \
  "$wheel" hypothesis array-api-strict scipy
expect "3\.14.* its own BLAS LLVM" "$scratch/newer/bin/python" tests/packages/fast_path.py BLAS LLVM
cd tests/python
HYPOTHESIS_STORAGE_DIRECTORY=$scratch KILN_BACKEND=cpu KILN_TEST_EXAMPLES=10 \
  "$scratch/newer/bin/python" -B -m unittest test_running test_indexing test_ufuncs
