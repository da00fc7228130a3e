#include "io/image/jpeg_segments.h"

#include <algorithm>

namespace kiln::io {
namespace {

using namespace std::string_view_literals;

enum Marker : unsigned char {
  baseline_frame = 0xc0,
  progressive_frame = 0xc2,
  first_restart = 0xd0,
  last_restart = 0xd7,
  end_of_image = 0xd9,
  start_of_scan = 0xda,
  jfif = 0xe0,
  adobe = 0xee,
  last_application = 0xef,
  fill = 0xff,
};

// Where the next marker starts, or the size if there is none. Restarts count as part of a scan.
size_t next_marker(std::string_view bytes) {
  for (size_t at = bytes.find('\xff'); at < bytes.size() - 1; at = bytes.find('\xff', at + 1)) {
    const unsigned char code = bytes[at + 1];
    if (code != 0 && code != fill && (code < first_restart || code > last_restart)) return at;
  }
  return bytes.size();
}

std::string_view take(std::string_view& rest, size_t count) {
  const std::string_view start = rest.substr(0, count);
  rest.remove_prefix(start.size());
  return start;
}

}  // namespace

std::string with_regular_segments(std::string_view file) {
  std::string regular(take(file, 2));
  regular.reserve(file.size() + 4);
  bool is_sequential = false;
  size_t components = 0;
  size_t scanned_components = 0;
  size_t transform_at = 0;
  while (!file.empty()) {
    // After the first scan, anything but padding may be a scan that has lost its marker.
    const std::string_view gap = take(file, next_marker(file));
    if (scanned_components > 0 && gap.find_first_not_of("\0\xff"sv) != std::string_view::npos)
      regular += gap;
    if (file.empty()) break;
    const unsigned char marker = file[1];
    if (marker == end_of_image) return regular.append(take(file, 2));
    if (file.size() < 4) break;
    const size_t length =
        static_cast<unsigned char>(file[2]) << 8 | static_cast<unsigned char>(file[3]);
    std::string segment(take(file, 2 + std::max<size_t>(length, 2)));
    const std::string_view body = std::string_view(segment).substr(4);

    if (marker == jfif && body.size() > 5 && body.starts_with("JFIF")) {
      segment[4 + 5] = 1;  // The major revision.
    } else if (marker == adobe && body.size() > 11 && body.starts_with("Adobe")) {
      transform_at = regular.size() + 4 + 11;
    } else if (marker >= jfif && marker <= last_application) {
      continue;
    } else if (marker >= baseline_frame && marker <= progressive_frame && body.size() > 5) {
      components = static_cast<unsigned char>(body[5]);
      is_sequential = marker != progressive_frame;
    } else if (marker == start_of_scan && body.size() > 3) {
      scanned_components += static_cast<unsigned char>(body[0]);
      // A sequential scan has every coefficient and bit, whatever it says.
      if (is_sequential) segment.replace(segment.size() - 3, 3, "\0\x3f\0"sv);
      // Three components have only one transform, YCbCr, and four have only YCCK.
      if (components > 0 && transform_at > 0 && regular[transform_at] != 0)
        regular[transform_at] = components == 4 ? 2 : 1;
    }
    regular += segment;
    if (marker == start_of_scan) regular += take(file, next_marker(file));
  }
  // The decoder knows how long a sequential scan is, but not how many progressive ones there were.
  if (is_sequential && scanned_components == components) regular += "\xff\xd9";
  return regular;
}

}  // namespace kiln::io
