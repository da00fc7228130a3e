// What a profile suggests, for the habits that most often make array programs slow.
#include "profile/profile.h"
#include "runtime/device.h"

namespace kiln {
namespace {

constexpr size_t most_advice = 5;
constexpr Index often = 100;
// Of the whole time.
constexpr double noticeable = 0.02;
constexpr double large = 0.25;

std::string subject_of(const ProfileRow& row) {
  const Origin* origin = row.origin;
  if (origin == nullptr) return "The program";
  const std::string place = describe(origin);
  if (origin->line == 0) return place;
  return text("Line {} of {}", origin->line, place.substr(0, place.rfind(':')));
}

std::string times(Index count) { return count == 1 ? "once" : count_text(count) + " times"; }

std::optional<std::string> advice_for(const ProfileRow& row, double seconds) {
  using enum ActivityKind;
  const std::string subject = subject_of(row);
  const bool is_often = row.calls >= often;
  const bool is_noticeable = row.seconds >= noticeable * seconds;
  const bool is_host = row.device == nullptr || row.device->target().is_host;
  // A CPU's reads are quick, but each ends a run of work that could have fused.
  if (row.kind == read && is_often) {
    return text("{} reads a value and waits, {}. Keep it as an array, or read it every few steps.",
                subject, times(row.calls));
  }
  if (row.kind == wait && is_often && is_noticeable && !is_host)
    return text("{} waits for the device, {}. Wait once, at the end.", subject, times(row.calls));
  if (row.kind == fallback && is_noticeable) {
    return text("{} runs {} in NumPy, on a copy, {}. Kiln has none for those arguments.", subject,
                row.name, times(row.calls));
  }
  if ((row.kind == upload || row.kind == download) && row.calls > 2 &&
      row.seconds >= (is_often ? noticeable : large) * seconds) {
    return text("{} copies {} {} the host, in {} transfers. Keep the data in Kiln's arrays.",
                subject, bytes_text(row.bytes), row.kind == upload ? "from" : "to",
                count_text(row.calls));
  }
  if (row.kind == compile && is_often && is_noticeable) {
    return text("{} keeps needing new kernels. Let each turn of its loop have the same form.",
                subject);
  }
  if (row.kind != kernel) return std::nullopt;
  const double bytes_each = row.bytes / static_cast<double>(row.calls);
  if (row.calls >= 10 * often && bytes_each < (is_host ? 1 << 15 : 1 << 20) && is_noticeable) {
    return text("{} launches {} kernels of about {}. Work on whole arrays, or on batches.", subject,
                count_text(row.calls), bytes_text(bytes_each));
  }
  constexpr double poor_share = 0.1;
  if (row.seconds < large * seconds || row.calls < 3) return std::nullopt;
  const std::optional<double> share = row.roofline();
  if (!share || *share >= poor_share) return std::nullopt;
  return text(
      "{} runs at {:.0f}% of the roofline. Look for scattered reads, short axes or costly "
      "functions; `explain` shows its kernel.",
      subject, 100 * *share);
}

}  // namespace

std::vector<std::string> advice_on(std::span<const ProfileRow> rows, double seconds) {
  std::vector<std::string> all;
  double preparing = 0;
  for (const ProfileRow& row : rows) {
    if (row.kind == ActivityKind::compile || row.kind == ActivityKind::load ||
        row.kind == ActivityKind::background)
      preparing += row.seconds;
    if (all.size() == most_advice) continue;
    const std::optional<std::string> advice = advice_for(row, seconds);
    if (advice && std::ranges::count(all, *advice) == 0) all.push_back(*advice);
  }
  if (preparing >= large * seconds) {
    all.push_back(
        text("Compiling and loading took {}, which later calls save. Profile after a "
             "first call to see the rest.",
             time_text(preparing)));
  }
  return all;
}

}  // namespace kiln
