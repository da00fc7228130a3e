// What a kiln_kernel stands for: a listing, and the programs and formulas made from it.
#pragma once

#include <deque>
#include <map>

#include "exec/primitives.h"
#include "kernels/writer.h"

namespace kiln::kernels {

class UserKernel {
 public:
  struct Compiled {
    ProgramRef program;                            // Null if the device wants smaller groups,
    int most_threads;                              // of at most this many.
    std::shared_ptr<const std::vector<int>> kept;  // Of the parameters that `write_kernel` lists.
  };

  // Lazy arrays that use its formulas share it.
  static std::shared_ptr<UserKernel> make(Listing listing);
  UserKernel(const UserKernel&) = delete;
  UserKernel& operator=(const UserKernel&) = delete;

  const Listing& listing() const { return listing_; }
  const Formula& formula(int result) const { return formulas_[result]; }
  Compiled compiled(Device& device, const Variant& variant);

 private:
  struct Known {
    std::weak_ptr<const Program> program;
    Compiled rest;
    bool has_compiled;
  };

  explicit UserKernel(Listing listing);

  Listing listing_;
  std::weak_ptr<const void> self_;
  std::deque<std::function<Number(std::span<const Number>)>> closures_;
  std::vector<Formula> formulas_;
  std::mutex mutex_;
  std::map<Device*, std::map<Variant, Known>> compiled_;
};

}  // namespace kiln::kernels
