# Sourced by ./run and ./test.

# Installs those of the named Debian or Ubuntu packages that are missing, and says which.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. Kiln needs its equivalents of: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing: ${missing[*]}" >&2
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

build_packages=(g++ make cmake ninja-build ccache libfmt-dev libxxhash-dev libcli11-dev libpng-dev
  libturbojpeg0-dev libopenblas0-pthread libhwy1 libeigen3-dev libclblast-dev
  libfftw3-single3 libfftw3-double3 zlib1g-dev opencl-c-headers nlohmann-json3-dev
  libllvm15 libtiff-dev libcairo2-dev libsdl2-dev fonts-dejavu-core
  libwebpdemux2 libgif7 libopenjp2-7 libfreeimage3 libzip4)
gpt2_packages=(libcurl4-openssl-dev libpcre2-dev ca-certificates)
java_packages=(default-jdk-headless libasm-java)

# Configures and builds a preset of CMakePresets.json, with its output on standard error.
build_preset() {
  (cd "$root" && cmake --preset "$1" --log-level=WARNING >/dev/null &&
    cmake --build --preset "$1" --parallel "$(nproc)") >&2
}
