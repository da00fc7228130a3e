#!/usr/bin/env bash
# Installs ArrayFire's two Python packages, which hold no library, into build/clients. Both are
# imported as `arrayfire`, so each has a folder of its own.
set -euo pipefail
cd "$(dirname "$0")/../.."

install() {
  local folder=build/clients/$1
  shift
  [[ -d $folder ]] || build/tools/bin/pip install --quiet --no-deps --target "$folder" "$@"
}
install arrayfire arrayfire==3.8.0
install arrayfire-py arrayfire-py==0.1.0 arrayfire-binary-python-wrapper==0.8.0
