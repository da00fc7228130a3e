#!/usr/bin/env bash
# Usage: tests/packages/old_systems.sh. Runs the release and its jar in a root that has only glibc
# 2.17 and GCC 4.8's libstdc++, as CentOS 7 does. With glibc 2.12, Java must name the cause.
# It needs root, or sudo.
source "$(dirname "$0")/support.sh"

make_release x86_64
parts=$root/build/toolchains/old
conda_environment "$parts/gcc" --no-deps libgcc=4.8.5
conda_environment "$parts/java" --no-deps openjdk=8.0.312

# Makes $scratch/VERSION, with that glibc.
make_system() {
  local system=$scratch/$1
  conda_environment "$parts/glibc-$1" --no-deps "sysroot_linux-64=$1"
  mkdir -p "$system"/{dev,proc,tmp,lib64}
  "${as_root[@]}" cp -a /dev/{null,random,urandom} "$system/dev"
  cp -a "$parts/glibc-$1"/x86_64-conda-linux-gnu/sysroot/lib64/{ld-*,lib{c,m,dl,rt,pthread}[.-]*} \
    "$parts"/gcc/lib/lib{stdc++,gcc_s}.so.* "$system/lib64"
  cp -a "$parts/java/jre" "$system/java"
  unpack_release "$system/kiln"
  javac --release 8 -nowarn -cp "$system/kiln/share/java/kiln.jar" -d "$system" tests/packages/Squares.java
}
java=(/java/bin/java -cp /kiln/share/java/kiln.jar:/ Squares)

make_system 2.17
build_program "$scratch/2.17/kiln" "$scratch/2.17/program" /kiln/lib
expect "CPU: works" inside "$scratch/2.17" /kiln/bin/kiln doctor --require cpu
expect "LLVM: /kiln/lib/kiln/" inside "$scratch/2.17" /kiln/bin/kiln doctor
expect "6 203 100 100" inside "$scratch/2.17" /program /tmp/grey.png /tmp/grey.jpg
expect "softmax" inside "$scratch/2.17" /kiln/bin/kiln bench softmax --size 65536
expect "^285 natively$" inside "$scratch/2.17" "${java[@]}"

make_system 2.12
expect "version .GLIBC_2\.1[3-7]' not found.*285 in Java" inside "$scratch/2.12" "${java[@]}"
