# Sourced by ./test. Each function slow_NAME is a check that `./test NAME` runs.

tests() { ctest --preset test --parallel "$(nproc)" "$@"; }
library_tests() { build/test/bin/library_tests --gtest_brief=1 --gtest_filter="$1"; }

# Generated kernels must compile with every major version of CUDA, and its libraries must have every
# function that Kiln calls. conda-forge has the older ones.
try_older_toolkit() {
  local version=$1 number=$2 prefix=$root/build/toolkits/$1
  shift 2
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is not installed, so CUDA $version is not tried"
    return
  fi
  [[ -d $prefix/lib ]] || micromamba create -q -y -p "$prefix" -c conda-forge "$@"
  KILN_LIBRARY_PATH=$prefix/lib KILN_TEST_NVRTC=$version KILN_TEST_TOOLKIT=$number \
    build/test/bin/engine_tests --gtest_brief=1 --gtest_filter='CudaSource.*:HopperSource.*:*TheRealLibraries*'
}

slow_lint() { scripts/lint --all; }
slow_random() {
  KILN_TEST_PROGRAMS=2000 GTEST_FILTER='RandomPrograms.*' tests -C Slow -R '^(cpu|whole)/' -E compiled
  KILN_TEST_PROGRAMS=600 build/test/bin/engine_tests --gtest_brief=1 --gtest_filter='CpuTiers.*'
}
slow_variants() { tests -C Slow -R '^whole/'; }
slow_residuals() { KILN_TEST_SIDE=2000 KILN_BACKEND=cpu library_tests 'Residuals.*'; }
slow_training() { KILN_TEST_TRAINING=1 tests -R examples/programs; }
slow_models() {
  KILN_BUILD=$root/build/test PYTHONPATH=tests/support:tests/examples build/tools/bin/python -B -m unittest real_models
}
slow_toolkits() {
  local libraries=(cuda-nvrtc libcublas libcusolver libcufft libcusparse)
  try_older_toolkit 11.8 11080 --no-deps cudatoolkit=11.8
  try_older_toolkit 12.0 12000 cuda-version=12.0 "${libraries[@]}"
  try_older_toolkit 12.9 12090 cuda-version=12.9 "${libraries[@]}"
}
slow_julia() { tests/clients/julia.sh; }
slow_python() { KILN_TEST_EXAMPLES=1000 tests -C Slow -R ^python_; }
slow_hosts() {
  install_packages iproute2
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" env KILN_BUILD="$root/build/test" PYTHONPATH=tests/support:tests/hosts:build/test/python \
    build/tools/bin/python -B -m unittest -v across_hosts
}
slow_pip() { tests/python/install.sh; }
slow_java() { tests -C Slow -R java_slow; }
slow_huge() {
  KILN_TEST_HUGE=1 tests -R mpi/mpi
  KILN_TEST_HUGE=1 library_tests 'Huge.*:FullMemory.*'
}
slow_manual() { KILN_TEST_SLOW_MANUAL=1 tests -R docs/manual; }
slow_reference() { KILN_TEST_EVERY_BACKEND=1 tests -R 'docs/reference$'; }
slow_site() {
  install_packages chromium chromium-driver
  scripts/site/build
  build/site-tools/bin/python -B -m unittest tests/docs/browse_site.py
}
slow_packages() {
  for script in workflow release old_systems bare_root readme fetch vcpkg; do "tests/packages/$script.sh"; done
}
slow_wheels() {
  for architecture in x86_64 aarch64; do tests/packages/wheel.sh "$architecture"; done
}
slow_conda() { tests/packages/conda.sh; }
slow_emulated() {
  for architecture in x86_64 aarch64; do tests/packages/emulated.sh "$architecture" --gtest_brief=1; done
}
slow_windows() { tests/windows/run.sh; }
slow_sanitize() {
  build_preset sanitize
  ctest --preset sanitize -E 'cuda|opencl' --parallel "$(nproc)"
}
slow_races() {
  build_preset races
  # OpenBLAS is not built with the sanitizer, which then cannot see how it synchronises.
  KILN_BACKEND=cpu KILN_THREADS=3 KILN_TUNED_LIBRARIES=0 build/races/bin/process threads | uniq | diff - <(echo right)
}
slow_run() { ./run examples/wave.cpp build/wave.png; }
