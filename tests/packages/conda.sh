#!/usr/bin/env bash
# Usage: tests/packages/conda.sh. Builds and tests the conda package, and then a project that uses it.
source "$(dirname "$0")/support.sh"

scripts/package-conda
prefix=$scratch/environment
micromamba create --quiet --yes --prefix "$prefix" --channel ./build/packages/conda --channel conda-forge kiln-array
cmake -S tests/packages/kiln -B "$scratch/build" -DCMAKE_PREFIX_PATH="$prefix" --log-level=WARNING
cmake --build "$scratch/build" --target program
expect "6 203 100" env -i "$scratch/build/program" "$scratch/grey.png"
expect "LLVM: $prefix/" env -i "$prefix/bin/kiln" doctor --require cpu
