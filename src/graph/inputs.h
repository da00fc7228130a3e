// The inputs of a node. There are at least three places, of which the last may be empty.
// Only a user's own function needs more.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "ir/kernel.h"

namespace kiln {

inline constexpr int usual_inputs = 3;
inline constexpr int max_inputs = 32;

template <class Input>
class InputList {
 public:
  InputList() {
    if constexpr (std::is_integral_v<Input>) usual_.fill(ir::none);
  }
  InputList(const InputList& other)
      : usual_(other.usual_), all_(other.all_ ? std::make_unique<Many>(*other.all_) : nullptr) {}
  InputList(InputList&&) noexcept = default;
  InputList& operator=(InputList other) noexcept {
    usual_ = std::move(other.usual_);
    all_ = std::move(other.all_);
    return *this;
  }
  ~InputList() = default;

  // Before any is set.
  void make_room(size_t count) {
    if (count > usual_inputs) all_ = std::make_unique<Many>(count, usual_[0]);
  }

  int size() const { return all_ ? static_cast<int>(all_->size()) : usual_inputs; }
  Input* begin() { return all_ ? all_->data() : usual_.data(); }
  Input* end() { return begin() + size(); }
  const Input* begin() const { return all_ ? all_->data() : usual_.data(); }
  const Input* end() const { return begin() + size(); }
  Input& operator[](int slot) { return begin()[slot]; }
  const Input& operator[](int slot) const { return begin()[slot]; }
  bool operator==(const InputList& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }

 private:
  using Many = std::vector<Input>;

  std::array<Input, usual_inputs> usual_;
  std::unique_ptr<Many> all_;
};

}  // namespace kiln
