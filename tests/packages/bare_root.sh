#!/usr/bin/env bash
# Usage: tests/packages/bare_root.sh. Runs the .tar.gz and the .deb in the smallest Debian 12, with
# nothing else installed. It needs root, or sudo.
source "$(dirname "$0")/support.sh"

make_release x86_64
install_packages debootstrap debian-archive-keyring
system=$scratch/root
"${as_root[@]}" debootstrap --variant=minbase bookworm "$system" >/dev/null

prefix="/tmp/unpacked here"
unpack_release "$system$prefix"
build_program "$system$prefix" "$system$prefix/bin/program" '$ORIGIN/../lib'
expect "libpng: $prefix/lib/kiln/" inside "$system" "$prefix/bin/kiln" doctor --require cpu
expect "6 203 100 100" inside "$system" "$prefix/bin/program" /tmp/grey.png /tmp/grey.jpg
for library in libkiln_llvm libscipy_openblas libhwy_contrib; do
  expect "$prefix/lib/kiln/$library" inside "$system" "$prefix/bin/kiln" doctor
done

tarball=$small unpack_release "$system/tmp/small"
expect "Install libllvm" inside "$system" /tmp/small/bin/kiln doctor --require cpu
rm -r "$system/tmp/small"

cp "$deb" "$system/tmp/kiln.deb"
build_program "$system$prefix" "$system/tmp/program" /nowhere
rm -r "${system:?}$prefix"
dpkg=(inside "$system" /usr/bin/env PATH=/usr/sbin:/usr/bin dpkg)
expect "Setting up kiln" "${dpkg[@]}" --install /tmp/kiln.deb
expect "at /usr/lib/libaf" inside "$system" /usr/bin/kiln doctor --require cpu
expect "6 203 100 100" inside "$system" /tmp/program /tmp/grey.png /tmp/grey.jpg
expect "Removing kiln" "${dpkg[@]}" --purge kiln
expect "^$" find "$system/usr" -name 'libaf*' -o -iname 'kiln*' -o -iname 'arrayfire*'
