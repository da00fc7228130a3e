// A profile's table.
#include "profile/profile.h"
#include "runtime/device.h"

namespace kiln {
namespace {

constexpr size_t most_rows = 12;

std::string with_unit(double value, std::span<const char* const> units) {
  size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  const int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return text("{:.{}f} {}", value, decimals, units[unit]);
}

std::string work_of(const ProfileRow& row) {
  if (row.kind == ActivityKind::read) return "read a value and wait";
  if (row.kind == ActivityKind::background) return "compile in the background";
  if (row.kind == ActivityKind::fallback) return text("{} in NumPy", row.name);
  if (row.kind == ActivityKind::transfer) return text("{}, not waiting", row.name);
  if (row.kind == ActivityKind::library) return row.name;
  return row.name.empty() ? describe(row.kind) : text("{} {}", row.kind, row.name);
}

std::string summary_of(std::span<const ProfileRow> rows, double seconds) {
  std::vector<std::string> parts;
  const auto add = [&](const char* label, std::initializer_list<ActivityKind> kinds) {
    double total = 0;
    for (const ProfileRow& row : rows)
      total += std::ranges::count(kinds, row.kind) > 0 ? row.seconds : 0;
    if (total > 0) parts.push_back(text("{} {}", label, time_text(total)));
  };
  using enum ActivityKind;
  add("kernels", {kernel});
  add("libraries", {library});
  add("transfers", {transfer, upload, download});
  add("waiting", {read, wait});
  add("compiling and loading", {compile, load});
  add("in NumPy", {fallback});
  return text("{} in all: {}\n", time_text(seconds),
              parts.empty() ? "nothing ran" : joined(parts, ", "));
}

std::string aligned(const std::vector<std::vector<std::string>>& lines, size_t numeric_columns) {
  std::vector<size_t> widths(lines.front().size());
  for (const auto& cells : lines) {
    for (size_t column = 0; column < cells.size(); ++column)
      widths[column] = std::max(widths[column], cells[column].size());
  }
  std::string result;
  for (const auto& cells : lines) {
    for (size_t column = 0; column < cells.size(); ++column)
      result +=
          text(column < numeric_columns ? "{:>{}}  " : "{:{}}  ", cells[column], widths[column]);
    result.erase(result.find_last_not_of(' ') + 1);
    result += '\n';
  }
  return result;
}

}  // namespace

std::string count_text(Index count) {
  return count < 1000 ? text("{}", count)
                      : text("{},{:03}", count_text(count / 1000), count % 1000);
}

std::string time_text(double seconds) {
  return with_unit(seconds * 1e9, std::array{"ns", "us", "ms", "s"});
}

std::string bytes_text(double bytes) {
  return with_unit(bytes, std::array{"B", "kB", "MB", "GB", "TB"});
}

std::string table_of(std::span<const ProfileRow> rows, double seconds) {
  if (rows.empty()) return summary_of(rows, seconds);
  const std::span shown = rows.first(std::min(rows.size(), most_rows));
  const auto first_device = std::ranges::find_if(shown, &ProfileRow::device);
  const bool has_several_devices = std::ranges::any_of(shown, [&](const ProfileRow& row) {
    return row.device != nullptr && row.device != first_device->device;
  });
  std::vector<std::vector<std::string>> lines = {
      {"time", "calls", "bytes", "roofline", "where", "what"}};
  for (const ProfileRow& row : shown) {
    const std::optional<double> share = row.roofline();
    const bool names_device = has_several_devices && row.device != nullptr;
    lines.push_back({text("{}{}", row.is_estimated ? "~" : "", time_text(row.seconds)),
                     count_text(row.calls), row.bytes > 0 ? bytes_text(row.bytes) : "",
                     share ? text("{:.0f}%", 100 * *share) : "", row.place(),
                     work_of(row) + (names_device ? text(", on {}", *row.device) : "")});
  }
  if (shown.size() < rows.size()) {
    ProfileRow rest = {};
    for (const ProfileRow& row : rows.subspan(shown.size())) {
      rest.seconds += row.seconds;
      rest.calls += row.calls;
    }
    lines.push_back({time_text(rest.seconds), count_text(rest.calls), "", "", "",
                     text("{} more", rows.size() - shown.size())});
  }
  std::string table = summary_of(rows, seconds) + aligned(lines, 4);
  for (const std::string& advice : advice_on(rows, seconds)) table += text("* {}\n", advice);
  return table;
}

}  // namespace kiln
