#include "ops/linear/subscripts.h"

#include <numeric>

#include "base/error.h"

namespace kiln::ops {
namespace {

constexpr std::string_view ellipsis = "...";
constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

struct Term {
  std::string letters;
  size_t ellipsis_at = std::string::npos;

  bool has_ellipsis() const { return ellipsis_at != std::string::npos; }

  std::string labels(int unnamed, FastestAxis fastest) const {
    std::string others(unnamed, 0);
    std::iota(others.begin(), others.end(), 1);
    if (fastest == FastestAxis::last) std::ranges::reverse(others);
    return has_ellipsis() ? std::string(letters).insert(ellipsis_at, others) : letters;
  }
};

Term term_of(std::string_view written) {
  Term term = {std::string(written)};
  std::erase(term.letters, ' ');
  term.ellipsis_at = term.letters.find(ellipsis);
  if (term.has_ellipsis()) term.letters.erase(term.ellipsis_at, ellipsis.size());
  if (term.letters.find_first_not_of(alphabet) != std::string::npos)
    fail(Error::argument, "the subscripts '{}' may hold only letters and one '...'", written);
  return term;
}

Term implied_result(std::string_view inputs, FastestAxis fastest) {
  Term term;
  for (const char letter : alphabet) {
    if (std::ranges::count(inputs, letter) == 1) term.letters += letter;
  }
  term.ellipsis_at = fastest == FastestAxis::first ? term.letters.size() : 0;
  return term;
}

}  // namespace

Subscripts parse_subscripts(std::string_view text, std::span<const int> ranks,
                            FastestAxis fastest) {
  const size_t arrow = text.find("->");
  const std::string_view inputs = text.substr(0, arrow);
  if (const size_t terms = std::ranges::count(inputs, ',') + 1; terms != ranks.size())
    fail(Error::argument, "the subscripts '{}' are for {} operands, but there are {}", text, terms,
         ranks.size());

  Subscripts subscripts;
  int most_unnamed = 0;
  for (std::string_view rest = inputs; const int rank : ranks) {
    const std::string_view written = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(written.size() + 1, rest.size()));
    const Term term = term_of(written);
    const int unnamed = rank - static_cast<int>(term.letters.size());
    if (unnamed < 0 ? fastest == FastestAxis::last : unnamed > 0 && !term.has_ellipsis())
      fail(Error::size, "operand {} has {} axes, which the subscripts '{}' do not fit",
           subscripts.operands.size(), rank, written);
    subscripts.operands.push_back(term.labels(std::max(unnamed, 0), fastest));
    most_unnamed = std::max(most_unnamed, unnamed);
  }

  const Term result = arrow == std::string_view::npos ? implied_result(inputs, fastest)
                                                      : term_of(text.substr(arrow + 2));
  if (most_unnamed > 0 && !result.has_ellipsis())
    fail(Error::argument, "the result of '{}' needs a '...' for the axes without a label", text);
  for (const char letter : result.letters) {
    if (inputs.find(letter) == std::string_view::npos ||
        std::ranges::count(result.letters, letter) > 1)
      fail(Error::argument, "the label '{}' of '{}' must be an operand's, and in the result once",
           std::string(1, letter), text);
  }
  subscripts.result = result.labels(most_unnamed, fastest);
  return subscripts;
}

}  // namespace kiln::ops
