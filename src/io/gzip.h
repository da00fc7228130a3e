// Reads a file from start to end, through zlib if gzip has compressed it.
#pragma once

#include "platform/file.h"

namespace kiln::io {

void open_gzip_library();

class MaybeGzipped {
 public:
  explicit MaybeGzipped(const std::filesystem::path& path);
  ~MaybeGzipped();

  const std::string& name() const { return file_.name(); }
  // Appends so many bytes, or fewer at the end. False if there were none.
  bool read_more(std::string& content, size_t most);

 private:
  class Inflater;

  File file_;
  std::string start_;  // Read, and not yet passed on.
  std::unique_ptr<Inflater> inflater_;
};

}  // namespace kiln::io
