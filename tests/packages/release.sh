#!/usr/bin/env bash
# Usage: tests/packages/release.sh. Makes the x86-64 release, and tests it on this system, after ./test.
source "$(dirname "$0")/support.sh"

make_release x86_64
python3 tests/packages/contents.py "$tarball" "$deb" "$small" "$wheel"

prefix="$scratch/unpacked here"
unpack_release "$prefix"
expect "CPU: works" env -i "$prefix/bin/kiln" doctor --require cpu

# The tests ask this program which back ends the machine has, and a release does not build it.
ln -sf "$root/build/test/bin/starts" build/package-x86_64/bin/
cd tests/support
export PYTHONPATH=$root/tests/packages:$root/tests/clients:$root/tests/io
KILN_BUILD=$root/build/package-x86_64 CC=cc CXX=c++ \
  "$root/build/tools/bin/python" -B -m unittest test_installation test_packages test_clients
# These take the release's library, and its libpng and libjpeg-turbo, in place of their own.
export LD_LIBRARY_PATH=$prefix/lib KILN_LIBRARY_PATH=$prefix/lib/kiln KILN_BACKEND=cpu
expect "$prefix/lib/kiln/libturbojpeg" "$root/build/test/bin/kiln" doctor
KILN_BUILD=$root/build/test "$root/build/tools/bin/python" -B -m unittest test_images
"$root/build/test/bin/library_tests" --gtest_brief=1
