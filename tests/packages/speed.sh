#!/usr/bin/env bash
# Usage: tests/packages/speed.sh [ROUNDS]
# Times the x86-64 archives and wheel of build/packages in a root that has only Python, beside the build
# of ./test with all of this system's libraries. It needs root, or sudo.
source "$(dirname "$0")/support.sh"

full=${KILN_BUILD:-$root/build/test}
tools=${KILN_PYTHON:-$root/build/tools/bin/python}
system=$scratch/root
wheel=$(echo build/packages/*manylinux*x86_64.whl)
make_python_root x86_64 "$system"
tarball=$(echo build/packages/*-linux-x86_64.tar.gz) unpack_release "$system/default"
tarball=$(echo build/packages/*-linux-x86_64-small.tar.gz) unpack_release "$system/small"
cp -r bench "$system"

export KILN_BACKEND=cpu KILN_CACHE_DIR=$scratch/cache
bare=("${as_root[@]}" env -i KILN_CACHE_DIR=/tmp/cache PYTHONPATH=/bench "$(command -v unshare)"
  --mount --pid --fork --mount-proc --root "$system")
words() { printf '%q ' "$@"; }
compare=(env PYTHONPATH=bench "$tools" -B bench/installs.py --rounds "${1:-5}")
"${compare[@]}" kernels "full=$(words "$full/bin/kiln")" "default=$(words "${bare[@]}" /default/bin/kiln)" \
  "small=$(words "${bare[@]}" /small/bin/kiln)"
"${compare[@]}" everyday "full=$(words env "PYTHONPATH=$full/python:bench" "$tools" -B)" \
  "wheel=$(words "${bare[@]}" /environment/bin/python)"
