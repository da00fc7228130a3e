// libtiff at work on a file in memory. What it reports becomes a Failure.
#pragma once

#include <tiffio.h>

#include <string>
#include <string_view>

#include "loader/library.h"

namespace kiln::io {

struct Libtiff {
  Library library;
  KILN_IMPORT(TIFFSetErrorHandler);
  KILN_IMPORT(TIFFSetWarningHandler);
  KILN_IMPORT(TIFFClientOpen);
  KILN_IMPORT(TIFFCleanup);
  KILN_IMPORT(TIFFFlush);
  KILN_IMPORT(TIFFGetFieldDefaulted);
  KILN_IMPORT(TIFFSetField);
  KILN_IMPORT(TIFFIsCODECConfigured);
  KILN_IMPORT(TIFFIsTiled);
  KILN_IMPORT(TIFFReadEncodedStrip);
  KILN_IMPORT(TIFFReadEncodedTile);
  KILN_IMPORT(TIFFReadRGBAImageOriented);
  KILN_IMPORT(TIFFWriteScanline);
  KILN_IMPORT(TIFFGetVersion);

  // The first line is such as "LIBTIFF, Version 4.5.0".
  std::string release() const {
    const std::string words = TIFFGetVersion();
    const std::string line = words.substr(0, words.find('\n'));
    return line.substr(line.rfind(' ') + 1);
  }
};

const Libtiff& libtiff();

// A thread may have one at a time.
class TiffFile {
 public:
  // Reads the first directory. From then on, a warning about damage counts as an error.
  static TiffFile to_read(std::string_view content) { return {content, "rm"}; }
  // Only BigTIFF may exceed 4 GiB.
  static TiffFile to_write(bool is_big) { return {"", is_big ? "w8" : "w"}; }
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  ~TiffFile();

  TIFF* get() const { return tiff_; }

  // Also fails if libtiff has complained and carried on.
  void check(bool succeeded) const;

  // T must be the tag's own type.
  template <class T>
  T field(uint32_t tag, T otherwise = 0) const {
    libtiff().TIFFGetFieldDefaulted(tiff_, tag, &otherwise);
    return otherwise;
  }

  template <class... Values>
  void set_field(uint32_t tag, Values... values) {
    check(libtiff().TIFFSetField(tiff_, tag, values...) == 1);
  }

  // The file that has been written.
  std::string finish();

  struct Stream {
    std::string_view content;
    std::string written;
    uint64_t position = 0;
    bool heeds_warnings = false;
    std::array<char, 256> complaint{};
  };

 private:
  TiffFile(std::string_view content, const char* mode);

  Stream stream_;
  TIFF* tiff_ = nullptr;
};

}  // namespace kiln::io
