// The fuzzer of every parser. KILN_TEST_MUTATIONS sets the number of cases for each sample.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <random>
#include <string>

inline void mutate(std::string& bytes, std::mt19937& random) {
  const auto below = [&](size_t limit) { return random() % limit; };
  const size_t at = below(bytes.size() + 1);
  const size_t length = 1 + below(below(4) == 0 ? 64 : 4);
  static constexpr std::array words = {"0",
                                       "-1",
                                       "2",
                                       "255",
                                       "65536",
                                       "2147483646",
                                       "4294967296",
                                       "9223372036854775807",
                                       "99999999999999999999",
                                       "1e999",
                                       "-1D-999",
                                       "nan",
                                       ".",
                                       "\r",
                                       "\n",
                                       " ",
                                       "#",
                                       "%",
                                       "(",
                                       "'"};
  switch (below(8)) {
    case 0: bytes.resize(at); break;
    case 1: bytes.erase(at, length); break;
    case 2: bytes.insert(at, bytes.substr(below(bytes.size() + 1), length)); break;
    case 3: bytes.replace(at, 1, 1, static_cast<char>(bytes[at] ^ 1 << below(8))); break;
    case 4: {  // In place of the next number in text.
      const size_t start = std::min(bytes.find_first_of("0123456789", at), bytes.size());
      bytes.replace(start, bytes.find_first_not_of("0123456789", start) - start,
                    words[below(words.size())]);
      break;
    }
    default: {  // A binary number near a power of two, of either sign.
      const size_t size = size_t{1} << below(4);
      uint64_t number = uint64_t{1} << below(8 * size);
      number += below(3) - 1;
      if (below(3) == 0) number = -number;
      const size_t start = at - at % (below(2) == 0 ? size : 1);
      std::memcpy(&bytes[start], &number, std::min(size, bytes.size() - start));
    }
  }
}

// `accepts` parses the bytes, checks what it gets, and tells whether they were well formed.
inline void fuzz(const std::string& sample,
                 const std::function<bool(const std::string&)>& accepts) {
  ASSERT_TRUE(accepts(sample)) << testing::PrintToString(sample);
  const char* setting = std::getenv("KILN_TEST_MUTATIONS");
  const int cases = setting != nullptr ? std::stoi(setting) : 500;
  std::mt19937 random(sample.size());
  int refusals = 0;
  for (int number = 0; number < cases; ++number) {
    std::string bytes = sample;
    for (int edits = 1 + number % 3; edits > 0; --edits) mutate(bytes, random);
    EXPECT_NO_THROW(refusals += accepts(bytes) ? 0 : 1);
    ASSERT_FALSE(testing::Test::HasFailure())
        << "case " << number << ": " << testing::PrintToString(bytes);
  }
  EXPECT_GT(refusals, 0);
}
