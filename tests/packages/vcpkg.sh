#!/usr/bin/env bash
# Usage: tests/packages/vcpkg.sh. Has vcpkg plan each feature against its own ports, and then build
# and install kiln[core] with the system's headers in place of theirs. It downloads no port's source.
source "$(dirname "$0")/support.sh"

install_packages "${build_packages[@]}" git pkg-config curl zip unzip
conda_environment build/toolchains/vcpkg --no-deps vcpkg=2023.04.15 vcpkg-tool
export VCPKG_ROOT=$root/build/toolchains/vcpkg/share/vcpkg VCPKG_DISABLE_METRICS=1 \
  VCPKG_FORCE_SYSTEM_BINARIES=1 PATH=$root/build/toolchains/vcpkg/bin:$PATH
installed=$scratch/installed
install=(vcpkg install --no-downloads --binarysource=clear --triplet=x64-linux-release
  --host-triplet=x64-linux-release --x-install-root="$installed"
  --x-buildtrees-root="$scratch/trees" --x-packages-root="$scratch/packages")

cp vcpkg.json "$scratch/formatted.json"
vcpkg format-manifest "$scratch/formatted.json"
diff vcpkg.json "$scratch/formatted.json"
expect "gtest\[core" "${install[@]}" --dry-run --x-feature=tests

cd "$scratch"
install+=(--overlay-ports="$root/ports")
for feature in cuda cudnn graphics mkl opencl tests; do
  expect "kiln\[[a-z,]*${feature}[a-z,]*\]" "${install[@]}" --dry-run "kiln[core,$feature]"
done

for port in cli11 eigen3 fmt libjpeg-turbo libpng nlohmann-json tiff xxhash; do
  mkdir -p "from-system/$port"
  echo "{\"name\": \"$port\", \"version\": \"0\"}" >"from-system/$port/vcpkg.json"
  echo "set(VCPKG_POLICY_EMPTY_PACKAGE enabled)" >"from-system/$port/portfile.cmake"
done
"${install[@]}" --overlay-ports=from-system --enforce-port-checks "kiln[core]"

cmake -S "$root/tests/packages/kiln" -B user --toolchain "$VCPKG_ROOT/scripts/buildsystems/vcpkg.cmake" \
  -DVCPKG_INSTALLED_DIR="$installed" -DVCPKG_TARGET_TRIPLET=x64-linux-release --log-level=WARNING
cmake --build user
expect "6 203" user/program

# Every option is off, so none of those libraries is opened, and each says why.
touch libmkl_rt.so.2
KILN_LIBRARY_PATH=$scratch "$installed/x64-linux-release/tools/kiln/kiln" doctor >report
expect "built with KILN_CUDA=OFF" cat report
expect "built with KILN_OPENCL=OFF" cat report
expect "^$" sed -nE '/libmkl_rt|libOpenCL|libcairo|libSDL/p' report
expect "built with KILN_GRAPHICS=OFF.*built with KILN_OPENCL=OFF" user/refused
