#include "io/matrix_market.h"

#include "exec/evaluate.h"
#include "io/elements.h"
#include "io/lines.h"

namespace kiln::io {
namespace {

using namespace ops;

enum class Symmetry { general, symmetric, skew, hermitian };

struct Header {
  bool is_dense;
  size_t numbers;  // In each entry: 0 for a pattern, and 2 if it is complex.
  Symmetry symmetry;
  Index rows, columns, entries;
};

Header read_header(Lines& lines) {
  if (!lines.next(true) || !(lines.is(0, "%%matrixmarket") || lines.is(0, "%matrixmarket")))
    lines.refuse("a Matrix Market file starts with %%MatrixMarket");
  lines.require_words(5, "%%MatrixMarket matrix, the format, the field and the symmetry");
  lines.choice(1, "the object", {"matrix"});
  Header header{};
  header.is_dense = lines.choice(2, "the format", {"coordinate", "array"}) == 1;
  const size_t field = lines.choice(
      3, "the field", {"pattern", "real", "complex", "integer", "double", "unsigned-integer"});
  header.numbers = field > 2 ? 1 : field;
  header.symmetry = static_cast<Symmetry>(
      lines.choice(4, "the symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}));
  if (header.is_dense && header.numbers == 0) lines.refuse("an array cannot be a pattern");
  if (!lines.next()) lines.refuse("the file ends before the matrix's size");
  lines.require_words(header.is_dense ? 2 : 3,
                      header.is_dense ? "rows and columns" : "rows, columns and entries");
  const Index rows = header.rows = lines.integer(0, "the number of rows", 0, INT32_MAX - 1);
  const Index columns = header.columns =
      lines.integer(1, "the number of columns", 0, INT32_MAX - 1);
  if (header.symmetry != Symmetry::general && rows != columns)
    lines.refuse("a matrix with a symmetry must be square, not {} by {}", rows, columns);
  header.entries = !header.is_dense ? lines.integer(2, "the number of entries", 0, INT32_MAX - 1)
                   : header.symmetry == Symmetry::general
                       ? rows * columns
                       : rows * (rows + (header.symmetry == Symmetry::skew ? -1 : 1)) / 2;
  if (!header.is_dense && rows - header.entries > most_spare_rows) {
    lines.refuse("{} rows are too many for {} entries: the limit is {} more rows than entries",
                 rows, header.entries, most_spare_rows);
  }
  return header;
}

// Memory grows with the entries that are really there, whatever the header says.
template <class Real>
class Entries {
 public:
  Entries(Lines& lines, const Header& header) : lines_(lines), header_(header) {
    const size_t indices = header.is_dense ? 0 : 2;
    const auto first_row = [&](Index column) -> Index {
      return header.symmetry == Symmetry::general
                 ? 0
                 : column + (header.symmetry == Symmetry::skew ? 1 : 0);
    };
    constexpr std::array values = {"no value", "a value", "a real and an imaginary part"};
    const std::string wanted =
        text("{}{}", header.is_dense ? "" : "a row, a column and ", values[header.numbers]);
    Index column = 0;
    Index row = first_row(0);
    for (Index done = 0; done < header.entries; ++done) {
      if (!lines.next())
        lines.refuse("the file ends after {} of its {} entries", done, header.entries);
      // Some patterns have a value all the same, which their header says to ignore.
      if (header.numbers == 0 && lines.word_count() == 3) {
        lines.real<double>(2);
      } else {
        lines.require_words(indices + header.numbers, wanted);
      }
      if (!header.is_dense) {
        row = lines.integer(0, "the row", 1, header.rows) - 1;
        column = lines.integer(1, "the column", 1, header.columns) - 1;
      }
      add(row, column, header.numbers > 0 ? lines.real<Real>(indices) : 1,
          header.numbers > 1 ? lines.real<Real>(indices + 1) : 0);
      if (++row == header.rows) row = first_row(++column);
    }
    if (lines.next())
      lines.refuse("there are more than the {} entries that the header counts", header.entries);
    if (has_lower_ && has_upper_) refuse_mirror_images();
  }

  std::variant<Sparse, Array> on(Device& device, DType precision) const {
    const DType type = header_.numbers == 2 ? complex_type(precision) : precision;
    if (header_.is_dense)
      return upload(device, type, {header_.rows, header_.columns, 1, 1}, in_place().data());
    const auto count = std::ssize(rows_);
    check_sparse_size(header_.rows, header_.columns, count);
    const Sparse matrix(
        {Format::coo, header_.rows, header_.columns, upload(device, type, {count}, numbers_.data()),
         upload(device, DType::s32, {count}, rows_.data()),
         upload(device, DType::s32, {count}, columns_.data())},
        false);
    return matrix.canonical();
  }

 private:
  // An entry off the diagonal of a matrix with a symmetry.
  struct Mirrored {
    Index place_below;
    bool is_above;
    Index line;
    auto operator<=>(const Mirrored&) const = default;
  };

  std::vector<Real> in_place() const {
    const auto parts = static_cast<Index>(header_.numbers);
    std::vector<Real> all(header_.rows * header_.columns * parts);
    for (Index at = 0; at < std::ssize(rows_); ++at)
      std::copy_n(&numbers_[at * parts], parts,
                  &all[(columns_[at] * header_.rows + rows_[at]) * parts]);
    return all;
  }

  void append(Index row, Index column, Real real, Real imag) {
    rows_.push_back(static_cast<int32_t>(row));
    columns_.push_back(static_cast<int32_t>(column));
    numbers_.push_back(real);
    if (header_.numbers == 2) numbers_.push_back(imag);
  }

  void add(Index row, Index column, Real real, Real imag) {
    const Symmetry symmetry = header_.symmetry;
    if (symmetry == Symmetry::skew && row == column && (real != 0 || imag != 0))
      lines_.refuse("a skew-symmetric matrix has only zeros on its diagonal");
    append(row, column, real, imag);
    if (symmetry == Symmetry::general || row == column) return;
    (row > column ? has_lower_ : has_upper_) = true;
    if (!header_.is_dense)
      mirrored_.push_back({std::max(row, column) * header_.rows + std::min(row, column),
                           row < column, lines_.number()});
    append(column, row, symmetry == Symmetry::skew ? -real : real,
           symmetry == Symmetry::symmetric ? imag : -imag);
  }

  // A file that lists both halves would be doubled.
  void refuse_mirror_images() {
    std::ranges::sort(mirrored_);
    const auto pair =
        std::ranges::adjacent_find(mirrored_, [](const Mirrored& a, const Mirrored& b) {
          return a.place_below == b.place_below && a.is_above != b.is_above;
        });
    if (pair == mirrored_.end()) return;
    const auto [first, second] = std::minmax(pair[0].line, pair[1].line);
    lines_.refuse_at(second,
                     "its entry mirrors that of line {}, but with a symmetry only one may be given",
                     first);
  }

  const Lines& lines_;
  const Header& header_;
  std::vector<int32_t> rows_, columns_;
  std::vector<Real> numbers_;
  std::vector<Mirrored> mirrored_;
  bool has_lower_ = false;
  bool has_upper_ = false;
};

}  // namespace

std::variant<Sparse, Array> read_matrix_market(Device& device, const std::filesystem::path& path,
                                               DType precision) {
  Lines lines(path);
  const Header header = read_header(lines);
  return is_double(precision) ? Entries<double>(lines, header).on(device, precision)
                              : Entries<float>(lines, header).on(device, precision);
}

}  // namespace kiln::io
