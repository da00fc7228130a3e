#!/usr/bin/env bash
# Runs julia.jl on the build that ./test has made, with a Julia whose libstdc++ is older than the
# compiler's, and with a new one. Both come from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/../.."

if ! command -v micromamba >/dev/null; then
  echo "micromamba is not installed, so Julia is not tried"
  exit
fi
for version in 1.6 1.12; do
  prefix=$PWD/build/julia/$version
  [[ -x $prefix/bin/julia ]] || micromamba create -q -y -p "$prefix" -c conda-forge "julia=$version"
  KILN_TEST_JULIA=$prefix/bin/julia ctest --preset test -R clients/clients
done
