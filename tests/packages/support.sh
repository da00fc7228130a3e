# Sourced by the scripts beside it.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
source "$root/scripts/install.sh"
source "$root/scripts/release/toolchain.sh"
cd "$root"

as_root=()
((EUID == 0)) || as_root=(sudo)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch" 2>/dev/null || "${as_root[@]}" rm -rf "$scratch"' EXIT

# Usage: expect PATTERN COMMAND… It must succeed, and print a match.
expect() {
  local pattern=$1 output
  shift
  if output=$("$@" 2>&1) && [[ $output =~ $pattern ]]; then
    echo "ok: ${BASH_REMATCH[0]}"
  else
    printf 'FAILED: %s\nIt should have printed "%s". It printed:\n%s\n' "$*" "$pattern" "$output" >&2
    exit 1
  fi
}

# Makes the release, and sets `tarball`, `deb`, `small`, `wheel` and `tools`, the start of its compilers' names.
make_release() {
  local files
  files=$(scripts/package "$1")
  { read -r tarball && read -r deb && read -r small && read -r wheel; } <<<"$files"
  tools=$root/build/toolchains/$1/compiler/bin/$1-conda-linux-gnu
}

unpack_release() {
  mkdir -p "$1"
  tar -xzf "$tarball" -C "$1" --strip-components 1
}

# Usage: build_program PREFIX FILE RUN-PATH. It suits any system that the release does.
build_program() {
  "$tools-g++" -std=c++11 -I"$1/include" tests/packages/main.cpp -o "$2" -L"$1/lib" -laf "-Wl,-rpath,$3"
}

# Usage: inside FOLDER COMMAND… Runs it with that folder as the root, and no environment.
inside() {
  "${as_root[@]}" env -i "$(command -v unshare)" --mount --pid --fork --mount-proc --root "$@"
}

# Usage: make_python_root ARCHITECTURE FOLDER. It gets Debian's Python and libstdc++, and then $wheel,
# by its own pip. Sets `python` to the command that runs that.
make_python_root() {
  local system=$2 debian=amd64 emulator=()
  [[ $1 == x86_64 ]] || debian=arm64 emulator=(/qemu-aarch64-static -cpu cortex-a57)
  unpack_debian "$debian" "$system" python3 python3-pip-whl libstdc++6
  mkdir -p "$system"/{dev,proc,tmp}
  "${as_root[@]}" cp -a /dev/{null,random,urandom} "$system/dev"
  if ((${#emulator[@]} > 0)); then
    [[ -d build/toolchains/qemu ]] || unpack_debian amd64 build/toolchains/qemu --no-deps qemu-user-static
    cp build/toolchains/qemu/usr/bin/qemu-aarch64-static "$system"
  fi
  "$packaging/bin/python" -m pip download --quiet --only-binary :all: --dest "$system/wheels" \
    --platform "manylinux_2_27_$1" --platform "manylinux_2_28_$1" "$wheel"

  inside "$system" "${emulator[@]}" /usr/bin/python3 -m venv --without-pip /environment
  python=(inside "$system" "${emulator[@]}" /environment/bin/python)
  local pip=("$system"/usr/share/python-wheels/pip-*.whl)
  "${python[@]}" "${pip[0]#"$system"}/pip" install --quiet --no-compile --no-index --find-links /wheels kiln-array
}
