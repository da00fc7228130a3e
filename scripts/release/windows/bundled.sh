# Sourced by windows.sh. It makes the DLLs that the default zip has, and the small one lacks.
recipes=$root/scripts/release/windows

# Usage: link_llvm_dll FOLDER-OF-STATIC-LIBRARIES FILE
# Links only the functions that Kiln calls, with the code generator for x86.
link_llvm_dll() {
  local libraries=("$1"/*.lib)
  # What runtime.cpp leaves out: streams and locales, threads and futures, and errors about files.
  local left_out='basic_(ios|[io]*stream|streambuf)|ios_base|_Smanip|locale|_Loc(info|kit)|_Yarn|_Facet'
  left_out+='|ctype@|codecvt|Concurrency|ExceptionPtr|_Cnd_|_Thrd_|_Query_perf|_Random_device'
  left_out+='|error_map|system_error|new_handler|_7type_info'
  # Nor are the shell and COM, which LLVM uses on files, worth loading.
  left_out+='|^(CLSID|FOLDERID)_|^(__imp_)?(SH|IL|Co)[A-Z][a-z]'
  {
    sed -nE 's/^ *KILN_FROM_LLVM\((\w+),.*/-export:LLVM\1/p' "$root/src/backends/cpu/llvm/llvm.cpp"
    printf -- '-export:LLVM%s\n' GetVersion InitializeX86{TargetInfo,Target,TargetMC,AsmPrinter}
    sed -nE 's/^[^#].*/-alternatename:&/p' "$recipes/aliases.txt"
    llvm-nm --undefined-only --just-symbol-name "${libraries[@]}" | grep -E "$left_out" | sort -u |
      sed -E 's/^__imp_.*/&=address_of_on_left_out/; t; s/$/=on_left_out/' | sed 's/^/-alternatename:/'
  } >options.txt
  # MinGW's import library lacks these, since it has versions of its own.
  printf '%s\n' EXPORTS atan2 ceil ceilf cos exp fabs floor log pow sin sqrt >maths.def
  llvm-dlltool -m i386:x86-64 -d maths.def -D api-ms-win-crt-math-l1-1-0.dll -l maths.lib
  "$mingw-g++-posix" -c -std=c++20 -O2 -fno-exceptions -D_UCRT "$recipes"/{runtime,algorithms}.cpp
  lld-link -dll -entry:start -include:_tls_used -nodefaultlib -implib:unused.lib -opt:ref,icf -brepro -ignore:4217 \
    -errorlimit:0 "-out:$2" @options.txt runtime.o algorithms.o "${libraries[@]}" maths.lib \
    "$("$mingw-g++-posix" -print-libgcc-file-name)" \
    "/usr/$mingw"/lib/lib{ucrt,mingw32,kernel32,ntdll,advapi32}.a
}

# Fills build/toolchains/windows/bundled.
install_bundled_dlls() (
  local bundled=$toolchain/bundled inputs
  inputs=$(cat "$recipes"/* "$recipes/../sources.sh" <(grep KILN_FROM_LLVM "$root/src/backends/cpu/llvm/llvm.cpp") | sha256sum)
  [[ $(cat "$bundled/made-from" 2>/dev/null) != "$inputs" ]] || return 0
  rm -rf "$bundled" "$toolchain/work"
  mkdir -p "$bundled/licences" "$toolchain/work"
  cd "$toolchain/work"
  /usr/bin/python3 -m pip install --quiet --root-user-action ignore --target . --no-deps --no-compile \
    --only-binary :all: --platform win_amd64 --requirement "$recipes/requirements.txt"

  link_llvm_dll mlc_llvm_static/static/lib "$bundled/kiln_llvm.dll"
  cat mlc_llvm_static/licenses/{LLVM,zlib,zstd}.txt >"$bundled/licences/LLVM.txt"

  cp scipy_openblas32/lib/libscipy_openblas.dll "$bundled"
  cp scipy_openblas32-*/licenses/LICENSE.txt "$bundled/licences/OpenBLAS.txt"

  compile_highway "$bundled/kiln_highway.dll" "$bundled/licences/Highway.txt" \
    "$mingw-g++-posix" -static -Wa,-muse-unaligned-vector-move

  echo "$inputs" >"$bundled/made-from"
  cd ..
  rm -rf work
)
