#!/usr/bin/env bash
# Usage: tests/packages/emulated.sh x86_64|aarch64 [GTEST-OPTION…]
# Runs the CPU suite on that release under qemu-user: on a Core 2, which has no AVX, or on a
# Cortex-A57, as in a Jetson Nano.
source "$(dirname "$0")/support.sh"

architecture=${1:?Name x86_64 or aarch64}
shift
make_release "$architecture"
python3 tests/packages/contents.py "$tarball" "$deb" "$small" "$wheel"
install_packages qemu-user libgtest-dev
prefix=$root/build/suite-$architecture/kiln
rm -rf "$prefix"
unpack_release "$prefix"

if [[ $architecture == x86_64 ]]; then
  cmake --preset test --log-level=WARNING >/dev/null
  cmake --build --preset test --target library_tests
  programs=(build/test/bin/library_tests)
  emulator=(qemu-x86_64 -cpu core2duo -E "LD_LIBRARY_PATH=$prefix/lib")
  instructions=SSE2
else
  build=build/suite-$architecture
  cmake -S tests/packages/suite -B "$build" -G Ninja --toolchain "$root/cmake/release_toolchain.cmake" \
    -DKILN_ARCHITECTURE="$architecture" -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CXX_FLAGS="-Og -w" \
    -DKILN_ENGINE="$root/build/package-$architecture/src/libkiln_engine.a;$root/build/package-$architecture/src/trial/libkiln_embedded_trial.a" >/dev/null
  cmake --build "$build" --parallel "$(nproc)"
  programs=("$build/engine_tests" "$build/library_tests")
  system=$root/build/toolchains/$architecture/debian
  [[ -d $system ]] || unpack_debian arm64 "$system" libfftw3-single3 libfftw3-double3 libtiff6 libcairo2
  # The tests, unlike the release, need their compiler's libstdc++.
  folders=$(dirname "$("$tools-g++" -print-file-name=libstdc++.so)")
  folders+=$(printf ':%s' "$system"/{lib,usr/lib}/aarch64-linux-gnu)
  emulator=(qemu-aarch64 -cpu cortex-a57 -L "$system" -E "LD_LIBRARY_PATH=$folders")
  # The engine's tests are not beside the release's libraries.
  export KILN_LIBRARY_PATH=$prefix/lib/kiln
  instructions=NEON
fi

export KILN_BACKEND=cpu KILN_CACHE_DIR=$scratch/cache KILN_TRIAL_SECONDS=120 OCL_ICD_VENDORS=$scratch/none
mkdir "$OCL_ICD_VENDORS"
expect "$instructions.*ran a kernel" "${emulator[@]}" "$prefix/bin/kiln" doctor --require cpu
for program in "${programs[@]}"; do
  "${emulator[@]}" "$program" "$@"
done
if [[ $architecture == aarch64 ]]; then
  KILN_CPU_COMPILER=always "${emulator[@]}" "$build/library_tests" --gtest_brief=1 \
    --gtest_filter='Schedules.*:Maths.*:Morphology.*:Regions.*'
fi
