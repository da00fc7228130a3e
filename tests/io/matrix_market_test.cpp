#include <kiln/files.h>

#include <fstream>
#include <regex>

#include "support/naive.h"
#include "support/temporary_folder.h"

namespace {

using af::array;
using naive::holds;

class MatrixMarket : public testing::Test {
 protected:
  array read(const std::string& content, af::dtype precision = f64) const {
    std::ofstream(std::filesystem::path(path_), std::ios::binary) << content;
    const array matrix = kiln::read_matrix_market(path_, precision);
    return matrix.issparse() ? af::dense(matrix) : matrix;
  }

  testing::AssertionResult is_refused(const std::string& content, const std::string& words) const {
    return naive::refuses([&] { read(content, f32); }, AF_ERR_ARG, {path_, words});
  }

  const std::string start = "%%MatrixMarket matrix ";
  const std::string general = start + "coordinate real general\n";

 private:
  TemporaryFolder folder_;
  std::string path_ = folder_ / "größe (copy 2).MTX";
};

TEST_F(MatrixMarket, TakesFilesAsTheyAreSaved) {
  const std::string clean = general + "2 3 3\n1 1 1.5\n2 3 -200\n1 2 0.25\n";
  const auto changed = [&](const char* from, const char* to) {
    return std::regex_replace(clean, std::regex(from), to);
  };
  for (const std::string& content :
       {clean, changed("\n", "\r\n"), changed("\n", "\r"), changed("\n", " \t\n\n% caf\xe9\n  "),
        changed(" ", "\t  "), changed(" ", "\xc2\xa0"), changed("5\n", "5\r\n"), clean + "\n \n\n",
        changed("\n1", "\n% \xe7\x94\xbb \xf0\x9f\x99\x82 \x1b[0m\n1"), "\xef\xbb\xbf" + clean,
        "\n" + clean, clean.substr(0, clean.size() - 1),
        changed("%%MatrixMarket matrix coordinate", "%MATRIXMARKET Matrix COORDINATE"),
        changed("-200", "-2.0D+02"), changed("-200", "-.2d3"), changed("-200", "-2.+002"),
        changed("1 1 1.5", "+1 01 +15E-1 % note"),
        changed("3\n1 1 1.5", "5\n1 1 1\n2 1 1e-999\n1 1 0.5")}) {
    EXPECT_TRUE(holds(read(content), {1.5, 0, 0.25, 0, 0, -200})) << content;
  }
  EXPECT_EQ(read(clean, f32).type(), f32);
  EXPECT_TRUE(holds(read(general + "1 2 0\n"), {0, 0}));
}

TEST_F(MatrixMarket, LinesMayCrossTheBlocksThatAreRead) {
  for (size_t before = 0; before < 12; ++before) {
    const std::string comment = std::string((1 << 20) - general.size() - before, '%') + "\r\n";
    EXPECT_TRUE(holds(read(general + comment + "1 1 1\r\n1 1 25"), {25}));
    EXPECT_TRUE(is_refused(general + comment + "1 1 1\r\nx", "line 4"));
  }
}

TEST_F(MatrixMarket, NumbersAtTheEndsOfTheRange) {
  const std::string one = start + "array real general\n1 1\n";
  const std::string zeros(400, '0');
  EXPECT_EQ(read(one + "3.4028235e38", f32).scalar<float>(), std::numeric_limits<float>::max());
  EXPECT_EQ(read(one + "1e-45", f32).scalar<float>(), std::numeric_limits<float>::denorm_min());
  EXPECT_TRUE(holds(read(one + "0." + zeros + "1"), {0}));
  EXPECT_TRUE(holds(read(one + "1e-99999999999999999999"), {0}));
  EXPECT_TRUE(is_refused(one + "1" + zeros + "e-5", "too large"));
}

TEST_F(MatrixMarket, AnEmptyArrayTakesNoMemory) {
  EXPECT_EQ(read(start + "array real general\n2000000000 0\n").dims(), af::dim4(2000000000, 0, 1));
}

TEST_F(MatrixMarket, FillsInWhatASymmetryLeavesOut) {
  EXPECT_TRUE(holds(read(start + "coordinate pattern symmetric\n3 3 3\n2 1\n2 3\n3 3\n"),
                    {0, 1, 0, 1, 0, 1, 0, 1, 1}));
  EXPECT_TRUE(
      holds(read(start + "coordinate integer skew-symmetric\n2 2 1\n2 1 7\n"), {0, 7, -7, 0}));
  EXPECT_TRUE(holds(af::imag(read(start + "coordinate complex hermitian\n2 2 1\n2 1 3 4\n")),
                    {0, 4, -4, 0}));
  EXPECT_TRUE(holds(af::imag(read(start + "coordinate complex symmetric\n2 2 1\n2 1 3 4\n")),
                    {0, 4, 4, 0}));
  EXPECT_TRUE(holds(read(start + "array real general\n2 2\n1\n2\n3\n4\n"), {1, 2, 3, 4}));
  EXPECT_TRUE(holds(read(start + "array real symmetric\n2 2\n1\n2\n3\n"), {1, 2, 2, 3}));
  EXPECT_TRUE(holds(read(start + "array real skew-symmetric\n3 3\n1\n2\n3\n"),
                    {0, 1, 2, -1, 0, 3, -2, -3, 0}));
}

TEST_F(MatrixMarket, APatternIgnoresAValue) {
  const std::string pattern = start + "coordinate pattern general\n2 2 2\n1 1\n";
  EXPECT_TRUE(holds(read(pattern + "2 2 7\n"), {1, 0, 0, 1}));
  EXPECT_TRUE(is_refused(pattern + "2 2 x\n", "line 4: \"x\" is not a number"));
  EXPECT_TRUE(is_refused(pattern + "2 2 7 8\n", "line 4: it has 4 words"));
}

TEST_F(MatrixMarket, NamesTheLineAtFault) {
  EXPECT_TRUE(is_refused("", "line 1: a Matrix Market file starts with"));
  EXPECT_TRUE(is_refused("BZh", "compressed"));
  EXPECT_TRUE(is_refused("\xff\xfe%", "UTF-16"));
  EXPECT_TRUE(
      is_refused(start + "coordinate quaternion general\n", "line 1: the field is \"quaternion\""));
  EXPECT_TRUE(is_refused(general + "% c\r\n\r\n2 2\r\n", "line 4: it has 2 words"));
  EXPECT_TRUE(is_refused(general + "2 99999999999 1\n", "line 2: the number of columns"));
  EXPECT_TRUE(is_refused(general + "2 2 2000000000\n1 1 1\n",
                         "line 3: the file ends after 1 of its 2000000000"));
  EXPECT_TRUE(is_refused(general + "2 2 1\n1 1 1\n2 2 1\n", "line 4: there are more"));
  EXPECT_TRUE(is_refused(general + "2 2 1\n0 1 1\n", "line 3: the row is \"0\""));
  EXPECT_TRUE(is_refused(general + "2 2 1\n1 1 1,5\n", "line 3: \"1,5\" is not a number"));
  EXPECT_TRUE(is_refused(general + "2 2 1\n1 1 2024-01\n", "not a number"));
  EXPECT_TRUE(is_refused(general + "2 2 1\n1 1 \u22125\n", R"("\xe2\x88\x925" is not a number)"));
  EXPECT_TRUE(is_refused(general + "2 2 1\n1 1 12\u00a0345\n", "line 3: it has 4 words"));
  EXPECT_TRUE(is_refused(general + "2,2,1\n", "(\"2,2,1\"), but needs 3, with spaces between"));
  EXPECT_TRUE(is_refused(general + "2 2 1\n1 1 +-5\n", "not a number"));
  EXPECT_TRUE(is_refused(general + "2 2 1\n1 1 1e60\n", "too large for f32"));
  EXPECT_TRUE(is_refused(start + "coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n",
                         "line 4: its entry mirrors that of line 3"));
}

}  // namespace
