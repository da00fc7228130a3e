#!/usr/bin/env bash
# Usage: tests/packages/fetch.sh. Builds and runs a project that fetches this checkout's last commit.
source "$(dirname "$0")/support.sh"

install_packages "${build_packages[@]}" git
cp -r tests/packages "$scratch/projects"
cmake -S "$scratch/projects/fetched" -B "$scratch/build" -G Ninja --log-level=WARNING \
  -DURL="file://$root" -DTAG="$(git rev-parse HEAD)"
cmake --build "$scratch/build" --parallel "$(nproc)"
for program in program with_afcpu; do
  expect "6 203 100" env -i "$scratch/build/$program" "$scratch/grey.png"
done
