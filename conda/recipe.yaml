# The C++ library, the kiln command and the Python package. scripts/package-conda builds it.
package:
  name: kiln-array
  version: 0.1.0

source:
  - path: ..
  # From PyPI, at the version that the tests use.
  - path: ../build/conda/nanobind
    use_gitignore: false
    target_directory: nanobind

build:
  number: 0
  script:
    # This package is for one Python, so it compiles nanobind's back end itself.
    - sed -i '/"nanobind-backend/d' pyproject.toml
    - >-
      CMAKE_GENERATOR=Ninja PYTHONPATH="$SRC_DIR/nanobind"
      "$PYTHON" -m pip install --verbose --no-deps --no-build-isolation .
      -Cbuild-dir=build/conda -Cbuild.targets=all -Cwheel.py-api=
      -Ccmake.define.KILN_BUNDLE_OPENBLAS=OFF -Ccmake.define.KILN_NVCC=OFF
    - cmake --install build/conda --prefix "$PREFIX" --strip

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake
    - ninja
  host:
    - python
    - pip
    - scikit-build-core >=1.0
    # Kiln takes only headers from these.
    - cairo
    - clblast
    - cli11
    - eigen 3.4.*
    - fmt 9.*
    - libjpeg-turbo
    - libpng
    - libtiff
    - nlohmann_json
    - opencl-headers
    - sdl2
    - xxhash
  run:
    - python
    - ml_dtypes >=0.5
    - numpy >=2.0
    - opt_einsum >=3.4
    # Kiln opens these when it first needs them.
    - libhwy
    - libllvm15
    - libopenblas
  ignore_run_exports:
    from_package: [cairo, clblast, cli11, fmt, sdl2, xxhash]

tests:
  - python:
      imports: [kiln]
      pip_check: true
  - files:
      source: [examples/python, tests/python/test_examples.py, tests/packages/fast_path.py]
    script:
      - kiln doctor --require cpu
      - kiln bench softmax --size 65536
      - python tests/packages/fast_path.py BLAS LLVM Highway
      - python -m unittest discover -s tests/python -p test_examples.py
  - package_contents:
      include: [arrayfire.h]
      files: [lib/libaf.so.3, share/ArrayFire/cmake/ArrayFireConfig.cmake]

about:
  summary: An array library for CPUs and GPUs, with the interfaces of NumPy and ArrayFire
  license: BSD-3-Clause
  license_file: LICENSE
