// Continues a text with GPT-2, always by the likeliest token, with a cache of keys and values.
// Usage: gpt2 [PROMPT [TOKENS [MODEL]]]. MODEL is a folder, or a name on the Hugging Face Hub.
#include <arrayfire.h>
#include <kiln/files.h>

#include <cmath>
#include <iostream>
#include <string>
#include <vector>

#include "hub.h"
#include "tokenizer.h"

namespace {

// Activations have a column for each token.
class Gpt2 {
 public:
  // The caches have room for `length` tokens.
  Gpt2(const nlohmann::json& config, const std::string& weights, int length)
      : width_(config.at("n_embd")),
        heads_(config.at("n_head")),
        epsilon_(config.at("layer_norm_epsilon")) {
    // With its axes reversed, a matrix takes columns of inputs to columns of outputs.
    for (const auto& [key, array] : kiln::load_safetensors(weights, KILN_AXES_REVERSED).arrays) {
      const std::string prefix = "transformer.";
      weights_[key.rfind(prefix, 0) == 0 ? key.substr(prefix.size()) : key] = array.as(f32);
    }
    for (int layer = 0; layer < config.at("n_layer"); ++layer) {
      keys_.push_back(af::constant(0, width_ / heads_, length, heads_));
      values_.push_back(af::constant(0, width_ / heads_, length, heads_));
    }
  }

  // Takes the tokens that follow those it has seen, and scores each that could come next.
  af::array logits(const std::vector<int>& tokens) {
    const int count = static_cast<int>(tokens.size());
    const af::seq places(seen_, seen_ + count - 1);
    af::array x = weight("wte.weight")(af::span, af::array(count, tokens.data())) +
                  weight("wpe.weight")(af::span, places);
    for (size_t layer = 0; layer < keys_.size(); ++layer) {
      const std::string name = "h." + std::to_string(layer);
      const af::array qkv = linear(name + ".attn.c_attn", norm(name + ".ln_1", x));
      x = x + linear(name + ".attn.c_proj", attend(layer, qkv, places));
      const af::array hidden = gelu(linear(name + ".mlp.c_fc", norm(name + ".ln_2", x)));
      x = x + linear(name + ".mlp.c_proj", hidden);
    }
    seen_ += count;
    return af::matmulTN(weight("wte.weight"), norm("ln_f", x.col(count - 1)));
  }

 private:
  const af::array& weight(const std::string& name) const {
    const auto found = weights_.find(name);
    if (found == weights_.end()) throw std::runtime_error("the model has no array " + name);
    return found->second;
  }

  af::array linear(const std::string& name, const af::array& x) const {
    return af::matmul(weight(name + ".weight"), x) + weight(name + ".bias");
  }

  af::array norm(const std::string& name, const af::array& x) const {
    const af::array centred = x - af::mean(x, 0);
    const af::array deviation = af::sqrt(af::mean(centred * centred, 0) + epsilon_);
    return centred / deviation * weight(name + ".weight") + weight(name + ".bias");
  }

  static af::array gelu(const af::array& x) {
    return 0.5 * x * (1 + af::tanh(std::sqrt(2 / af::Pi) * (x + 0.044715 * x * x * x)));
  }

  af::array attend(size_t layer, const af::array& qkv, const af::seq& places) {
    const int size = width_ / heads_;
    const int count = static_cast<int>(qkv.dims(1));
    // Elements of a head, by tokens, by heads.
    const auto part = [&](int number) {
      const af::array rows = qkv.rows(number * width_, (number + 1) * width_ - 1);
      return af::reorder(af::moddims(rows, size, heads_, count), 0, 2, 1);
    };
    keys_[layer](af::span, places, af::span) = part(1);
    values_[layer](af::span, places, af::span) = part(2);
    const af::seq known(seen_ + count);
    const af::array keys = keys_[layer](af::span, known, af::span);
    const af::array values = values_[layer](af::span, known, af::span);

    af::array scores = af::matmulTN(keys, part(0)) / std::sqrt(size);
    if (count > 1) {
      const af::dim4 dims = scores.dims();
      scores = af::select(af::range(dims, 0) <= af::range(dims, 1) + seen_, scores, -af::Inf);
    }
    const af::array odds = af::exp(scores - af::max(scores, 0));
    const af::array mixed = af::matmul(values, odds / af::sum(odds, 0));
    return af::moddims(af::reorder(mixed, 0, 2, 1), width_, count);
  }

  int width_, heads_;
  double epsilon_;
  std::map<std::string, af::array> weights_;
  std::vector<af::array> keys_, values_;
  int seen_ = 0;
};

int likeliest(const af::array& logits) {
  float best = 0;
  unsigned token = 0;
  af::max(&best, &token, logits);
  return static_cast<int>(token);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string prompt = argc > 1 ? argv[1] : "The kiln was still warm when";
  const int most = argc > 2 ? std::atoi(argv[2]) : 60;
  const std::string name = argc > 3 ? argv[3] : "openai-community/gpt2";
  if (most < 1)
    throw std::runtime_error(std::string("TOKENS is ") + argv[2] + ", but must be at least 1");

  const nlohmann::json config = read_json(model_file(name, "config.json"));
  if (config.value("model_type", "") != "gpt2") throw std::runtime_error(name + " is not a GPT-2");
  const Tokenizer tokenizer(read_json(model_file(name, "tokenizer.json")));
  const int end_of_text = config.at("eos_token_id");
  std::vector<int> tokens = prompt.empty() ? std::vector{end_of_text} : tokenizer.encode(prompt);
  const int given = static_cast<int>(tokens.size());
  if (const int longest = config.at("n_positions"); most > longest - given) {
    throw std::runtime_error("the prompt has " + std::to_string(given) + " tokens and TOKENS is " +
                             std::to_string(most) + ", but the model takes " +
                             std::to_string(longest) + " in all");
  }
  const std::string weights = model_file(name, "model.safetensors");
  std::cerr << "Loading " << weights << '\n';
  Gpt2 model(config, weights, given + most);

  std::cout << prompt << std::flush;
  const af::timer start = af::timer::start();
  int count = 0;
  for (; count < most; ++count) {
    tokens = {likeliest(model.logits(tokens))};
    if (tokens[0] == end_of_text) break;
    std::cout << tokenizer.decode(tokens[0]) << std::flush;
  }
  std::cout << '\n' << std::flush;
  std::cerr << count << " tokens, " << std::lround(count / af::timer::stop(start)) << " a second\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
