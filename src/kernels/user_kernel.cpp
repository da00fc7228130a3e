#include "kernels/user_kernel.h"

#include "kernels/translator.h"

namespace kiln::kernels {
namespace {

Number trace_function(const Listing& listing, std::span<const Number> operands, size_t result) {
  std::vector<ir::Value> parameters;
  for (int position = 0; position < listing.parameters; ++position)
    parameters.push_back(cast(operands[position].real, listing[position].type));
  return Translator(listing, *parameters.front().builder).translate(parameters).at(result);
}

}  // namespace

UserKernel::UserKernel(Listing listing) : listing_(std::move(listing)) {
  for (size_t result = 0; result < listing_.results.size(); ++result) {
    closures_.emplace_back([this, result](std::span<const Number> operands) {
      return trace_function(listing_, operands, result);
    });
    static std::atomic<uint64_t> next_serial = 1;
    formulas_.push_back({listing_.identifier.c_str(), nullptr, &closures_.back(), &self_,
                         next_serial.fetch_add(2)});
  }
}

std::shared_ptr<UserKernel> UserKernel::make(Listing listing) {
  std::shared_ptr<UserKernel> kernel(new UserKernel(std::move(listing)));
  kernel->self_ = kernel;
  return kernel;
}

UserKernel::Compiled UserKernel::compiled(Device& device, const Variant& variant) {
  std::unique_lock lock(mutex_);
  auto& variants = compiled_[&device];
  if (const auto known = variants.find(variant); known != variants.end()) {
    Compiled found = known->second.rest;
    found.program = known->second.program.lock();
    if (found.program || !known->second.has_compiled) return found;
  }
  lock.unlock();
  ir::Kernel kernel = write_kernel(listing_, variant, device.target());
  Compiled made = {nullptr, kernel.threads,
                   std::make_shared<const std::vector<int>>(remove_unused_parameters(kernel))};
  ProgramRef program;
  try {
    program = device.program(kernel);
  } catch (const TooManyThreads& limit) {
    made.most_threads = limit.most;
  }
  lock.lock();
  variants.insert_or_assign(variant, Known{program, made, program != nullptr});
  made.program = std::move(program);
  return made;
}

}  // namespace kiln::kernels
