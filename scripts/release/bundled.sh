# Sourced by scripts/package, after toolchain.sh. It gathers the libraries that make the CPU fast.
source "$root/scripts/release/sources.sh"

# The version that ./test runs on.
llvm_version=15

# Usage: link_llvm ARCHITECTURE FILE
# Links only the functions that Kiln calls, and the code generator of one architecture, from Debian's
# static libraries.
link_llvm() {
  local folder=$root/build/toolchains/$1 output=$2 debian=amd64 target=X86
  local tools=$folder/compiler/bin/$1-conda-linux-gnu
  [[ $1 == x86_64 ]] || debian=arm64 target=AArch64
  [[ -d $folder/llvm ]] || unpack_debian "$debian" "$folder/llvm" --no-deps "llvm-$llvm_version-dev"

  local functions
  mapfile -t functions < <(
    sed -nE 's/^ *KILN_FROM_LLVM\((\w+),.*/LLVM\1/p' "$root/src/backends/cpu/llvm/llvm.cpp"
    printf "LLVMInitialize$target%s\n" TargetInfo Target TargetMC AsmPrinter
  )
  echo "{ global: ${functions[*]/%/;} local: *; };" >"$folder/llvm/exports.map"
  "$tools-g++" -shared -fPIC -O2 -s -pthread -o "$output" "$root/scripts/release/llvm_imports.cpp" \
    -static-libstdc++ "${functions[@]/#/-Wl,--require-defined=}" \
    -Wl,--gc-sections,--no-undefined,-Bsymbolic,-z,nodelete,-soname,"${output##*/}" \
    -Xlinker --version-script="$folder/llvm/exports.map" \
    -Wl,--start-group "$folder/llvm/usr/lib/llvm-$llvm_version"/lib/libLLVM*.a -Wl,--end-group -ldl
}

# Fills build/toolchains/ARCHITECTURE/bundled with `lib` and `licences`, which
# cmake/release_toolchain.cmake names.
install_bundled() {
  local architecture=$1 folder=$root/build/toolchains/$1
  local bundled=$folder/bundled inputs
  inputs=$(cd "$root" && cat pyproject.toml scripts/release/{bundled.sh,sources.sh,llvm_imports.cpp} \
    src/backends/cpu/llvm/llvm.cpp | sha256sum)
  [[ $(cat "$bundled/made-from" 2>/dev/null) != "$inputs" ]] || return 0
  rm -rf "$bundled" "$folder"/{openblas,highway}
  mkdir -p "$bundled"/{lib,licences}

  link_llvm "$architecture" "$bundled/lib/libkiln_llvm.so"
  cp "$folder/llvm/usr/share/doc/llvm-$llvm_version-dev/copyright" "$bundled/licences/llvm.txt"
  cp /usr/share/common-licenses/Apache-2.0 "$bundled/licences/Apache-2.0.txt"

  mkdir "$folder/highway"
  (cd "$folder/highway" && compile_highway "$bundled/lib/libhwy_contrib.so.1" "$bundled/licences/highway.txt" \
    "$folder/compiler/bin/$architecture-conda-linux-gnu-g++" -fPIC -Wl,--no-undefined,-Bsymbolic)

  "$packaging/bin/python" -m pip install --quiet --root-user-action ignore --target "$folder/openblas" \
    --only-binary :all: --platform "manylinux_2_28_$architecture" \
    "$(grep -oE 'scipy-openblas32==[0-9.]+' "$root/pyproject.toml")"
  cp "$folder"/openblas/scipy_openblas32/lib/libscipy_openblas.so "$bundled/lib"
  cp "$folder"/openblas/*.dist-info/licenses/LICENSE.txt "$bundled/licences/openblas.txt"
  echo "$inputs" >"$bundled/made-from"
}
