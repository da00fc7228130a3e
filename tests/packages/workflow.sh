#!/usr/bin/env bash
# Usage: tests/packages/workflow.sh. Checks the GitHub Actions workflows, and that their scripts exist.
source "$(dirname "$0")/support.sh"

conda_environment build/toolchains/actionlint actionlint
build/toolchains/actionlint/bin/actionlint
for script in $(grep -ohE '(scripts|tests)/[a-z_/.-]+' .github/workflows/*.yml); do
  [[ -x $script ]] || { echo "A workflow calls $script, which is not a program" >&2 && exit 1; }
done
