// Draws an explanation as SVG, with a row for each value. Beside the rows, a value keeps a track
// down to its last use, so no edge ever passes behind another value.
#include <algorithm>
#include <array>

#include "base/text.h"
#include "profile/explanation.h"

namespace kiln {
namespace {

using Step = Explanation::Step;
using Value = Explanation::Value;

constexpr int margin = 14, row_height = 24, track_width = 16, gap = 10;
constexpr double letter_width = 7.9;  // At 13 pixels, in the usual fixed-width fonts.
constexpr const char* stored_colour = "#c2410c";
constexpr const char* fused_colour = "#2563eb";
constexpr const char* input_colour = "#57606a";

// Users name their own functions.
std::string escaped(std::string_view plain) {
  std::string result;
  for (const char letter : plain) {
    const bool is_markup = letter == '<' || letter == '>' || letter == '&';
    const bool is_control = static_cast<unsigned char>(letter) < ' ';
    result += is_markup ? text("&#{};", int{letter}) : std::string(1, is_control ? ' ' : letter);
  }
  return result;
}

std::vector<int> tracks_of(const std::vector<Value>& values) {
  std::vector<int> last_use(values.size());
  for (int row = 0; row < std::ssize(values); ++row) {
    last_use[row] = row;
    for (const int input : values[row].inputs) last_use[input] = row;
  }
  std::vector<int> tracks;
  std::vector<int> busy_until;
  for (int row = 0; row < std::ssize(values); ++row) {
    auto free = std::ranges::find_if(busy_until, [&](int until) { return until <= row; });
    if (free == busy_until.end()) free = busy_until.insert(free, 0);
    *free = last_use[row];
    tracks.push_back(static_cast<int>(free - busy_until.begin()));
  }
  return tracks;
}

const char* colour_of(const Value& value) {
  return value.formula.empty() ? input_colour : value.reason.empty() ? fused_colour : stored_colour;
}

int width_of(size_t letters) {
  return static_cast<int>(letter_width * static_cast<double>(letters));
}

}  // namespace

std::string as_svg(const Explanation& explanation) {
  const std::vector<Value>& values = explanation.values;
  const std::vector<int> tracks = tracks_of(values);
  const auto x_of = [&](int value) { return 2 * margin + tracks[value] * track_width; };
  std::vector<std::string> statements;
  std::vector<std::string> remarks;
  int left = 0;
  size_t statement_letters = 0;
  size_t type_letters = 0;
  size_t remark_letters = 0;
  for (int row = 0; row < std::ssize(values); ++row) {
    const Value& value = values[row];
    statements.push_back(value.formula.empty() ? value.name : value.name + " = " + value.formula);
    remarks.push_back(value.reason.empty() ? "" : "stored: " + value.reason);
    left = std::max(left, x_of(row) + track_width + 4);
    statement_letters = std::max(statement_letters, statements.back().size());
    type_letters = std::max(type_letters, value.type.size());
    remark_letters = std::max(remark_letters, remarks.back().size());
  }
  const int types_at = left + width_of(statement_letters + 2);
  const int remarks_at = types_at + width_of(type_letters + 2);
  int right = remarks_at + width_of(remark_letters);
  for (const Step& step : explanation.steps)
    right = std::max(right, left + width_of(step.title.size()));
  right += margin;

  std::string boxes;
  std::vector<int> y_of(values.size());
  int top = margin;
  for (const Step& step : explanation.steps) {
    constexpr std::array fills = {"#f6f8fa", "#eff6ff", "#f5f3ff"};
    constexpr std::array borders = {"#d0d7de", "#93c5fd", "#c4b5fd"};
    const int height = (step.end - step.begin + 1) * row_height + gap;
    boxes += text(
        "<rect x='{}' y='{}' width='{}' height='{}' rx='8' fill='{}' stroke='{}'/>\n"
        "<text x='{}' y='{}' font-weight='bold'>{}</text>\n",
        margin, top, right - margin, height, fills.at(step.kind), borders.at(step.kind), left,
        top + row_height - 3, escaped(step.title));
    for (int row = step.begin; row < step.end; ++row)
      y_of[row] = top + (row - step.begin + 2) * row_height - 7;
    top += height + gap;
  }

  std::string edges;
  std::string rows;
  for (int row = 0; row < std::ssize(values); ++row) {
    const Value& value = values[row];
    const int x = x_of(row);
    const int y = y_of[row];
    for (const int input : value.inputs) {
      const int bend = y - row_height + 6;
      edges += text("<path d='M{0} {1}V{2}C{0} {3} {4} {5} {4} {6}' stroke='{7}'/>\n", x_of(input),
                    y_of[input], bend, y - 4, x, bend + 6, y, colour_of(values[input]));
    }
    const bool is_fused = !value.formula.empty() && value.reason.empty();
    rows += text("<circle cx='{}' cy='{}' r='4.5' fill='{}' stroke='{}' stroke-width='2'/>\n", x, y,
                 is_fused ? "#fff" : colour_of(value), colour_of(value));
    rows += text("<text x='{}' y='{}'>{}</text>", left, y + 4, escaped(statements[row]));
    rows +=
        text("<text x='{}' y='{}' fill='{}'>{}</text>", types_at, y + 4, input_colour, value.type);
    if (!value.reason.empty()) {
      rows += text("<text x='{}' y='{}' fill='{}'>{}</text>", remarks_at, y + 4, stored_colour,
                   escaped(remarks[row]));
    }
    rows += '\n';
  }
  return text(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='monospace' font-size='13' fill='#1f2328'>\n"
      "<rect width='{0}' height='{1}' fill='#fff'/>\n{2}"
      "<g fill='none' stroke-width='1.5'>\n{3}</g>\n{4}</svg>\n",
      right + margin, top + margin - gap, boxes, edges, rows);
}

}  // namespace kiln
