# Sourced by scripts/package and its tests, after scripts/install.sh.

# Makes a conda environment of exactly these packages, unless it is already there.
conda_environment() {
  local prefix=$1
  shift
  [[ $(cat "$prefix/made-from" 2>/dev/null) != "$*" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to fetch $*. See docs/install.md." >&2
    exit 1
  fi
  echo "Installing into $prefix: $*" >&2
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" >&2
  echo "$*" >"$prefix/made-from"
}

# Usage: conda_package_folder PREFIX PACKAGE. Prints where it was unpacked, with its licences.
conda_package_folder() {
  sed -nE 's/^ *"extracted_package_dir": "(.*)",?$/\1/p' "$1/conda-meta/$2"-[0-9]*.json
}

# Usage: unpack_debian ARCHITECTURE FOLDER [--no-deps] PACKAGE… It installs nothing on this system.
unpack_debian() (
  local architecture=$1 folder=$2 work
  shift 2
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  local apt=(apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
    -o "Dir::State=$work" -o Dir::State::status=/dev/null -o "Dir::Cache=$work"
    -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=1)
  mkdir -p "$work"/{lists,archives}/partial
  "${apt[@]}" update
  if [[ $1 == --no-deps ]]; then
    (cd "$work/archives" && "${apt[@]}" download "${@:2}")
  else
    "${apt[@]}" install --download-only --no-install-recommends "$@"
  fi
  for package in "$work"/archives/*.deb; do dpkg-deb --extract "$package" "$work/unpacked"; done
  mv "$work/unpacked" "$folder"
)

# The Python that builds and checks wheels. Its headers serve both architectures, since the stable ABI
# is the same on each.
packaging=$root/build/toolchains/packaging
install_packaging_tools() {
  conda_environment "$packaging" python=3.11 pip
  "$packaging/bin/python" -m pip install --quiet --root-user-action ignore \
    --requirement "$root/scripts/release/requirements.txt" --constraint "$root/scripts/requirements.txt" >&2
}

# Fills build/toolchains/ARCHITECTURE, which cmake/release_toolchain.cmake reads.
install_toolchain() {
  local architecture=$1 folder=$root/build/toolchains/$1
  local platform=linux-64 compiler=12
  [[ $architecture == x86_64 ]] || platform=linux-$architecture compiler=14
  conda_environment "$folder/compiler" "gxx_impl_$platform=$compiler" "sysroot_$platform=2.17"
  # conda's GCC would give every file a run path into this machine's folder.
  sed -i 's/%{!static:-rpath [^}]*}//' "$folder"/compiler/lib/gcc/*/*/specs
  CONDA_OVERRIDE_GLIBC=2.17 conda_environment "$folder/shipped" --platform "$platform" \
    libpng=1.6 libjpeg-turbo=3 zlib=1.3

  # The system's include folder has its own glibc's headers, so only the libraries' are taken.
  mkdir -p "$folder/include/SDL2"
  local native
  native=/usr/include/$(cc -print-multiarch)
  ln -sfn /usr/include/{fmt,xxhash.h,cairo,CL,clblast_c.h,eigen3,nlohmann,CLI,turbojpeg.h} \
    /usr/include/{png,pngconf,pnglibconf}.h "$native"/tiff*.h "$folder/include"
  ln -sfn /usr/include/SDL2/* "$native"/SDL2/* "$folder/include/SDL2"
}
