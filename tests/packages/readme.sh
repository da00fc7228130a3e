#!/usr/bin/env bash
# Usage: tests/packages/readme.sh [COMMAND…]. Runs the README's commands, or else that one, in the
# smallest Debian 12 with only a clone of the last commit. It needs root, or sudo.
# The root borrows this system's way to its mirrors, and its ccache, so that it compiles little.
source "$(dirname "$0")/support.sh"

install_packages debootstrap debian-archive-keyring git ccache python3-venv
system=$scratch/root
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sed -n 1p)
"${as_root[@]}" debootstrap --variant=minbase bookworm "$system" ${mirror:+"$mirror"} >/dev/null
write() { "${as_root[@]}" tee "$system$1" >/dev/null; }

# ccache needs the same compiler and C library. If the mirrors no longer have those, the builds are cold.
{ dpkg-query -W -f 'Package: src:${source:Package}\nPin: version ${Version}\nPin-Priority: 1001\n\n' \
  g++-12 libc6-dev 2>/dev/null || true; } | write /etc/apt/preferences.d/host
apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Component: main' |
  sed -n '/ bookworm/p' | sort -u | write /etc/apt/sources.list.d/host.list
[[ ! -s $system/etc/apt/sources.list.d/host.list ]] || write /etc/apt/sources.list </dev/null
apt-config dump | sed -nE '/^Acquire::(https?::|Check-)/p' | write /etc/apt/apt.conf.d/host
write /etc/host-certificates.crt <"${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}"

# ccache tells locales apart.
settings=(HOME=/root PATH=/usr/sbin:/usr/bin CCACHE_DIR=/ccache CCACHE_BASEDIR=/kiln
  PIP_CERT=/etc/host-certificates.crt)
for name in LANG LC_ALL {http,https,no}_proxy {HTTP,HTTPS,NO}_PROXY; do
  [[ ! -v $name ]] || settings+=("$name=${!name}")
done
python3 -m venv "$scratch/pip"
while IFS== read -r name value; do
  name=${name^^}
  settings+=("PIP_${name//-/_}=$value")
done < <("$scratch/pip/bin/pip" config list |
  sed -nE "s/^[^.]+\.(index-url|extra-index-url|trusted-host|proxy)='(.*)'$/\1=\2/p")

git clone --quiet --no-hardlinks "$root" "$scratch/kiln"
"${as_root[@]}" cp -r "$scratch/kiln" "$system/kiln"
cache=$(ccache --get-config cache_dir)
mkdir -p "$cache"

# The mounts belong to the command's own namespace, so they are gone before the root is deleted.
in_checkout() {
  local status=0
  "${as_root[@]}" unshare --mount --pid --fork --kill-child sh -ec '
    mount --rbind /dev "$1/dev"
    mount --rbind /sys "$1/sys"
    mount -t proc proc "$1/proc"
    mount --mkdir --bind "$2" "$1/ccache"
    system=$1
    shift 2
    exec chroot "$system" /usr/bin/env -i -C /kiln "$@"' sh "$system" "$cache" "${settings[@]}" "$@" ||
    status=$?
  ((EUID == 0)) || sudo chown -R --reference "$cache" "$cache"
  return $status
}

if (($# > 0)); then
  in_checkout "$@"
  exit
fi
expect "energy [0-9.]+" in_checkout ./run
expect "area is about 1\.5" in_checkout ./run examples/java/Mandelbrot.java
expect "energy" in_checkout env KILN_FRAMES=frames KILN_FRAME_COUNT=30 ./run examples/fluid.cpp
expect "30\.png" ls "$system/kiln/frames"
expect "CPU: works" in_checkout bash -ec '
  cmake -S . -B build/plain -DBUILD_TESTING=OFF
  cmake --build build/plain --parallel 4
  cmake --install build/plain --prefix ~/kiln
  ~/kiln/bin/kiln doctor'
in_checkout ./test
expect "CPU: works" in_checkout bash -ec '
  python3 -m venv ~/environment
  source ~/environment/bin/activate
  pip install .
  python -m kiln doctor'
