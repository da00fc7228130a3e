#include "io/npz.h"

#include "exec/evaluate.h"
#include "io/gzip.h"
#include "io/npy.h"
#include "ops/data/arrange.h"
#include "ops/maths/maths.h"

namespace kiln::io {
namespace {

using namespace ops;

class Npz {
 public:
  explicit Npz(const std::filesystem::path& path) : archive_(path) {
    constexpr std::string_view ending = ".npy";
    const std::vector<std::string> names = archive_.members();
    for (size_t member = 0; member < names.size(); ++member) {
      const std::string& name = names[member];
      // macOS adds a member of its own for each file that it zips.
      if (!name.ends_with(ending) || name.starts_with("__MACOSX/")) continue;
      keys_.push_back(name.substr(0, name.size() - ending.size()));
      members_.push_back(member);
    }
  }

  const std::string& name() const { return archive_.name(); }
  const std::vector<std::string>& keys() const { return keys_; }
  bool has(std::string_view key) const { return std::ranges::count(keys_, key) > 0; }

  std::string some_keys() const {
    constexpr size_t most = 20;
    if (keys_.empty()) return "it holds no .npy file";
    return text("its keys are {}{}",
                joined(std::span(keys_).first(std::min(keys_.size(), most)), ", "),
                keys_.size() > most ? "..." : "");
  }

  // Of several with one key, the last counts.
  ByteSource open(std::string_view key) const {
    for (size_t at = keys_.size(); at-- > 0;) {
      if (keys_[at] == key) return archive_.open(members_[at]);
    }
    fail(Error::argument, "\"{}\" has no array \"{}\": {}", name(), key, some_keys());
  }

 private:
  ZipArchive archive_;
  std::vector<std::string> keys_;
  std::vector<size_t> members_;
};

class SparseReader {
 public:
  SparseReader(Device& device, const Npz& file) : device_(device), file_(file) {}

  Sparse run() && {
    const std::string format = read_npy_text(file_.open("format"));
    const std::vector<int32_t> shape = integers("shape");
    if (shape.size() != 2)
      fail(Error::size, "\"{}\" has {} axes, but a sparse matrix has 2", file_.name(),
           shape.size());
    rows_ = shape[0];
    columns_ = shape[1];
    if (rows_ < 0 || columns_ < 0) damaged(text("its shape is {} by {}", rows_, columns_));
    const Array data = floats(read_npy(device_, file_.open("data"), 3));
    if (format != "csr" && rows_ - data.elements() > most_spare_rows) {
      fail(Error::argument,
           "\"{}\": {} rows are too many for {} entries: the limit is {} more rows than entries",
           file_.name(), rows_, data.elements(), most_spare_rows);
    }
    if (format == "csr") return checked(Format::csr, data, integers("indptr"), integers("indices"));
    if (format == "csc") return checked(Format::csc, data, integers("indices"), integers("indptr"));
    if (format == "bsr") return of_blocks(data);
    if (format == "dia") return of_diagonals(data);
    if (format != "coo") damaged("its format is not csr, csc, coo, bsr or dia");
    if (!file_.has("coords")) return checked(Format::coo, data, integers("row"), integers("col"));
    const std::vector<int32_t> pairs = integers("coords", 2);
    std::array<std::vector<int32_t>, 2> places;
    for (size_t at = 0; at < pairs.size(); ++at) places[at % 2].push_back(pairs[at]);
    return checked(Format::coo, data, places[0], places[1]);
  }

 private:
  [[noreturn]] void damaged(std::string_view fault) const {
    fail(Error::argument, "\"{}\" is damaged: {}", file_.name(), fault);
  }

  // The narrowest of a sparse matrix's types that NumPy would promote it to.
  static Array floats(const Array& x) {
    if (is_floating(x.type()) && !is_narrow_float(x.type())) return x;
    return cast(x, size_of(x.type()) <= 2 ? DType::f32 : DType::f64);
  }

  std::vector<int32_t> integers(std::string_view key, int most_axes = 1) const {
    const Array x = read_npy(device_, file_.open(key), most_axes);
    std::vector<int32_t> narrow(x.elements());
    if (x.is_empty()) return narrow;
    if (!is_integer(x.type())) damaged(text("its {} is {}, and not integers", key, x));
    if (x.type() == DType::s32) {
      download(x, narrow.data());
      return narrow;
    }
    std::vector<int64_t> wide(x.elements());
    download(cast(x, DType::s64), wide.data());
    std::ranges::transform(wide, narrow.begin(), [&](int64_t value) {
      if (!std::in_range<int32_t>(value))
        fail(Error::size, "\"{}\" has {} in its {}, which s32 cannot hold", file_.name(), value,
             key);
      return static_cast<int32_t>(value);
    });
    return narrow;
  }

  Sparse checked(Format format, const Array& values, const std::vector<int32_t>& rows,
                 const std::vector<int32_t>& columns) const try {
    return checked_sparse({format, rows_, columns_, reshape(values, {values.elements()}),
                           upload(device_, DType::s32, {std::ssize(rows)}, rows.data()),
                           upload(device_, DType::s32, {std::ssize(columns)}, columns.data())})
        .canonical();
  } catch (const Failure& failure) {
    if (failure.code() != Error::argument && failure.code() != Error::size) throw;
    damaged(failure.what());
  }

  // data[k] is a block, and the indices are those of a CSR matrix of blocks.
  Sparse of_blocks(const Array& data) const {
    const std::vector<int32_t> starts = integers("indptr");
    const std::vector<int32_t> places = integers("indices");
    if (data.rank() != 3 || data.size(0) != std::ssize(places) || data.size(1) < 1 ||
        data.size(2) < 1 || rows_ / data.size(1) + 1 != std::ssize(starts) || starts[0] != 0 ||
        starts.back() != data.size(0) || !std::ranges::is_sorted(starts))
      damaged(text("its blocks {} do not fit its indices", data));
    const Index height = data.size(1);
    const Index width = data.size(2);
    std::vector<int32_t> rows, columns;
    for (Index line = 0; line + 1 < std::ssize(starts); ++line) {
      for (Index block = starts[line]; block < starts[line + 1]; ++block) {
        if (places[block] < 0 || places[block] >= columns_ / width)
          damaged(text("its indices[{}] is {}", block, places[block]));
        for (Index at = 0; at < height * width; ++at) {
          rows.push_back(line * height + at / width);
          columns.push_back(places[block] * width + at % width);
        }
      }
    }
    return checked(Format::coo, permute(data, {2, 1, 0}), rows, columns);
  }

  // data[k, j] lies in column j of the diagonal offsets[k], if that is inside the matrix.
  Sparse of_diagonals(const Array& data) const {
    const std::vector<int32_t> offsets = integers("offsets");
    if (data.rank() != 2 || data.size(0) != std::ssize(offsets))
      damaged(text("its diagonals {} do not fit its {} offsets", data, offsets.size()));
    std::vector<int32_t> rows, columns;
    std::vector<int64_t> positions;
    for (Index diagonal = 0; diagonal < data.size(0); ++diagonal) {
      const Index offset = offsets[diagonal];
      const Index end = std::min({rows_ + offset, columns_, data.size(1)});
      for (Index column = std::max<Index>(offset, 0); column < end; ++column) {
        rows.push_back(column - offset);
        columns.push_back(column);
        positions.push_back(column * data.size(0) + diagonal);
      }
    }
    const Array wanted = upload(device_, DType::s64, {std::ssize(positions)}, positions.data());
    return checked(Format::coo,
                   wanted.is_empty() ? cast(wanted, data.type())
                                     : take(reshape(data, {data.elements()}), 0, wanted),
                   rows, columns);
  }

  Device& device_;
  const Npz& file_;
  Index rows_ = 0;
  Index columns_ = 0;
};

}  // namespace

void try_archive_libraries() {
  for (const auto open : {open_gzip_library, open_zip_library}) {
    try {
      open();
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the loader has recorded it.
    }
  }
}

std::vector<std::string> keys_of_npz(const std::filesystem::path& path) { return Npz(path).keys(); }

Array read_npz(Device& device, const std::filesystem::path& path, std::string_view key,
               int most_axes) {
  return read_npy(device, Npz(path).open(key), most_axes);
}

std::variant<Sparse, Array> read_npz(Device& device, const std::filesystem::path& path,
                                     int most_axes) {
  const Npz file(path);
  if (file.has("format") && file.has("shape") && file.has("data"))
    return SparseReader(device, file).run();
  if (file.keys().size() != 1) {
    fail(Error::argument, "\"{}\" has {} arrays, so one must be chosen by its key: {}", file.name(),
         file.keys().size(), file.some_keys());
  }
  return read_npy(device, file.open(file.keys()[0]), most_axes);
}

}  // namespace kiln::io
