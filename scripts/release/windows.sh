# Sourced by scripts/package-windows and its tests, after scripts/install.sh.
toolchain=$root/build/toolchains/windows
mingw=x86_64-w64-mingw32
source "$root/scripts/release/sources.sh"
source "$root/scripts/release/windows/bundled.sh"

# Configures a CMake project for Windows, from the first folder into the second.
configure_for_windows() {
  cmake -S "$1" -B "$2" -G Ninja --log-level=WARNING --no-warn-unused-cli -Wno-dev \
    -DCMAKE_BUILD_TYPE=Release --toolchain "$root/cmake/mingw_toolchain.cmake" "${@:3}" >/dev/null
}

# Ready-made DLLs of libpng and libjpeg-turbo need Visual Studio's runtime. These need only Windows.
build_shipped_dlls() (
  rm -rf "$toolchain/work"
  mkdir -p "$toolchain/work" "$toolchain/shipped/licences"
  cd "$toolchain/work"
  fetch_sources libpng1.6 libjpeg-turbo
  local alone=-DCMAKE_SHARED_LINKER_FLAGS="-static -s"
  configure_for_windows libpng1.6-*/ png "$alone" -DPNG_STATIC=OFF -DPNG_TESTS=OFF -DAWK=OFF
  configure_for_windows libjpeg-turbo-*/ jpeg "$alone" -DENABLE_STATIC=OFF -DREQUIRE_SIMD=ON \
    -DCMAKE_INSTALL_PREFIX=/unused
  cmake --build png --parallel "$(nproc)" --target png
  cmake --build jpeg --parallel "$(nproc)" --target turbojpeg
  cp png/libpng16.dll jpeg/libturbojpeg.dll ../shipped
  cp libpng1.6-*/LICENSE ../shipped/licences/libpng.txt
  cat libjpeg-turbo-*/{LICENSE.md,README.ijg} >../shipped/licences/libjpeg-turbo.txt
  cd ..
  rm -rf work
)

# Fills build/toolchains/windows, which cmake/mingw_toolchain.cmake reads.
install_windows_toolchain() {
  install_packages "${build_packages[@]}" g++-mingw-w64-x86-64-posix libz-mingw-w64-dev llvm lld nasm \
    dpkg-dev python3-pip default-jdk-headless libasm-java
  # The system's include folder has glibc's headers, so only the libraries' are taken.
  mkdir -p "$toolchain/include/SDL2"
  ln -sfn /usr/include/{fmt,xxhash.h,cairo,CL,clblast_c.h,eigen3,nlohmann,CLI,turbojpeg.h} \
    /usr/include/{png,pngconf,pnglibconf}.h "/usr/include/$(cc -print-multiarch)"/tiff*.h \
    "$toolchain/include"
  ln -sfn /usr/include/SDL2/* "$toolchain/include/SDL2"
  [[ -f $toolchain/include/SDL2/_real_SDL_config.h ]] ||
    printf '#include "SDL_platform.h"\n#define STDC_HEADERS 1\n#define HAVE_STDINT_H 1\n' \
      >"$toolchain/include/SDL2/_real_SDL_config.h"
  [[ -f $toolchain/shipped/licences/libjpeg-turbo.txt ]] || build_shipped_dlls >&2
  install_bundled_dlls >&2

  # These are compiled into the DLLs.
  local package
  for package in libfmt-dev libxxhash-dev libeigen3-dev nlohmann-json3-dev libcli11-dev \
    libz-mingw-w64-dev mingw-w64-common gcc-mingw-w64-base; do
    cp "/usr/share/doc/$package/copyright" "$toolchain/shipped/licences/${package%-dev}.txt"
  done
  cp /usr/share/common-licenses/{MPL-2.0,GPL-3} "$toolchain/shipped/licences"
}
