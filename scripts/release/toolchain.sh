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
