name: test

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  schedule:
    - cron: "0 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  CCACHE_DIR: ${{ github.workspace }}/build/ccache

jobs:
  test:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    steps:
      - run: apt-get update -qq && apt-get install -y -qq git
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/cache@v4
        with:
          path: build/ccache
          key: test-${{ github.sha }}
          restore-keys: test-
      - run: git config --global --add safe.directory '*'
      - run: ./test

  # Each of these builds the whole library again, so pull requests go without.
  packages:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      # The tests run the release in roots of its own.
      options: --privileged
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: x86_64
            run: |
              ./test
              tests/packages/release.sh
              tests/packages/old_systems.sh
              tests/packages/bare_root.sh
              tests/packages/wheel.sh x86_64
              tests/packages/emulated.sh x86_64
          - name: aarch64
            run: |
              tests/packages/wheel.sh aarch64
              tests/packages/emulated.sh aarch64
          - name: conda
            run: tests/packages/conda.sh
          - name: windows
            run: tests/windows/run.sh
          - name: readme
            run: tests/packages/readme.sh
          - name: sources
            run: |
              tests/packages/workflow.sh
              tests/packages/fetch.sh
              tests/packages/vcpkg.sh
    name: packages (${{ matrix.name }})
    steps:
      - run: apt-get update -qq && apt-get install -y -qq git bzip2 python3
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: build/ccache
          key: ${{ matrix.name }}-${{ github.sha }}
          restore-keys: ${{ matrix.name }}-
      - run: git config --global --add safe.directory '*'
      - run: ${{ matrix.run }}
      - uses: actions/upload-artifact@v4
        with:
          name: kiln-${{ matrix.name }}
          path: build/packages
          if-no-files-found: ignore
