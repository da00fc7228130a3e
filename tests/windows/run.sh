#!/usr/bin/env bash
# Usage: tests/windows/run.sh
# Makes the release for Windows and runs it under Wine: the CPU suite, samples compiled by LLVM and on
# OpenCL through to PoCL, and the tests in this folder, which use the zips as a user would.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
source "$root/scripts/install.sh"
source "$root/scripts/release/toolchain.sh"
source "$root/scripts/release/windows.sh"
cd "$root"

install_windows_toolchain
install_packages wine wine64 googletest pocl-opencl-icd clang junit4
programs=$toolchain/programs
CONDA_OVERRIDE_WIN=10 conda_environment "$programs" --platform win-64 openjdk=17 libtiff cairo
if [[ ! -f $toolchain/lib/libOpenCL.a ]]; then
  configure_for_windows /usr/src/googletest "$toolchain/work" -DBUILD_GMOCK=OFF \
    -DCMAKE_INSTALL_PREFIX="$toolchain"
  cmake --build "$toolchain/work" --target install >/dev/null
  { echo EXPORTS && grep -oE '^cl[A-Za-z0-9]+' /usr/include/CL/cl.h | sort -u; } >"$toolchain/work/cl.def"
  "$mingw-dlltool" -d "$toolchain/work/cl.def" -D OpenCL.dll -l "$toolchain/lib/libOpenCL.a"
  rm -rf "$toolchain/work"
fi
zips=$(scripts/package-windows -DBUILD_TESTING=ON)

# Wine's own processes would keep the tests' pipes open if a test started them.
export WINEPREFIX=$root/build/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= LC_ALL=C.UTF-8
unset DISPLAY KILN_CACHE_DIR
mkdir -p "$WINEPREFIX"
wineserver --persistent
trap 'wineserver --kill' EXIT
wine wineboot &>/dev/null

# The suite has libtiff and Cairo. The tests of the zips have nothing but a zip.
WINEPATH=Z:$programs/Library/bin ctest --test-dir build/windows --output-on-failure --parallel "$(nproc)" \
  -R '^(engine|cpu/.*|cpu_compiled|opencl_sample)$'
cd tests/windows
KILN_ZIP=$root/${zips%%$'\n'*} KILN_SMALL_ZIP=$root/${zips##*$'\n'} KILN_PROGRAMS=$programs python3 -B -m unittest
