// GPT-2's byte-pair encoding, from a model's tokenizer.json. No text stands for a special token.
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

class Tokenizer {
 public:
  explicit Tokenizer(const nlohmann::json& file) {
    // The file spells each byte as a printable character: itself, or the next from U+0100 on.
    for (int byte = 0, spare = 256; byte < 256; ++byte) {
      const bool is_printable = (byte > 32 && byte < 127) || (byte > 160 && byte != 173);
      const int code = is_printable ? byte : spare++;
      letters_[byte] = code < 128 ? std::string{static_cast<char>(code)}
                                  : std::string{static_cast<char>(0xC0 | code >> 6),
                                                static_cast<char>(0x80 | (code & 63))};
      bytes_[letters_[byte]] = static_cast<char>(byte);
    }
    for (const auto& [spelling, token] : file.at("model").at("vocab").items())
      spellings_[tokens_[spelling] = token] = spelling;
    for (const nlohmann::json& merge : file.at("model").at("merges")) {
      ranks_.emplace(merge.is_array()
                         ? merge.at(0).get<std::string>() + " " + merge.at(1).get<std::string>()
                         : merge.get<std::string>(),
                     ranks_.size());
    }
  }

  std::vector<int> encode(const std::string& text) const {
    std::vector<int> tokens;
    for (const std::string& word : words_of(text)) {
      for (const std::string& piece : pieces_of(word)) tokens.push_back(tokens_.at(piece));
    }
    return tokens;
  }

  // A token's bytes may be only part of a character.
  std::string decode(int token) const {
    std::string text, letter;
    if (spellings_.count(token) == 0) return text;
    for (const char part : spellings_.at(token)) {
      if (const auto found = bytes_.find(letter += part); found != bytes_.end()) {
        text += found->second;
        letter.clear();
      }
    }
    return text;
  }

 private:
  static std::vector<std::string> words_of(const std::string& text) {
    const char* rule = R"('(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";
    int fault = 0;
    size_t place = 0;
    const std::shared_ptr<pcre2_code> pattern(
        pcre2_compile(reinterpret_cast<PCRE2_SPTR>(rule), PCRE2_ZERO_TERMINATED,
                      PCRE2_UTF | PCRE2_UCP, &fault, &place, nullptr),
        pcre2_code_free);
    const std::shared_ptr<pcre2_match_data> match(pcre2_match_data_create(1, nullptr),
                                                  pcre2_match_data_free);
    std::vector<std::string> words;
    for (size_t at = 0; at < text.size(); at += words.back().size()) {
      if (pcre2_match(pattern.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), at,
                      at > 0 ? PCRE2_NO_UTF_CHECK : 0, match.get(), nullptr) < 0)
        throw std::runtime_error("the text is not UTF-8");
      words.push_back(text.substr(at, pcre2_get_ovector_pointer(match.get())[1] - at));
    }
    return words;
  }

  // Joins the neighbours of lowest rank, until none have a rank.
  std::vector<std::string> pieces_of(const std::string& word) const {
    std::vector<std::string> pieces;
    for (const unsigned char byte : word) pieces.push_back(letters_[byte]);
    const auto rank_at = [&](size_t at) {
      if (at + 1 == pieces.size()) return SIZE_MAX;
      const auto found = ranks_.find(pieces[at] + " " + pieces[at + 1]);
      return found != ranks_.end() ? found->second : SIZE_MAX;
    };
    while (true) {
      size_t lowest = SIZE_MAX;
      for (size_t at = 0; at < pieces.size(); ++at) lowest = std::min(lowest, rank_at(at));
      if (lowest == SIZE_MAX) return pieces;
      std::vector<std::string> joined;
      for (size_t at = 0; at < pieces.size(); ++at) {
        joined.push_back(pieces[at]);
        if (rank_at(at) == lowest) joined.back() += pieces[++at];
      }
      pieces = std::move(joined);
    }
  }

  std::array<std::string, 256> letters_;
  std::map<std::string, char> bytes_;
  std::unordered_map<std::string, int> tokens_;
  std::unordered_map<int, std::string> spellings_;
  std::unordered_map<std::string, size_t> ranks_;
};
