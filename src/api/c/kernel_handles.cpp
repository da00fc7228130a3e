#include "api/c/kernel_handles.h"

#include "api/c/entry.h"
#include "api/c/handle_table.h"
#include "backends/registry.h"
#include "base/lru_cache.h"

namespace kiln::api {
namespace {

struct Created {
  std::shared_ptr<UserKernel> kernel;
  const std::string* content;
  uint64_t references = 0;
};

struct Kernels {
  std::mutex mutex;
  HandleTable<Created> table{'K'};
  std::unordered_map<std::string, kiln_kernel> by_content;
  // A kernel that is made and released in a loop is translated once.
  LruCache<std::string, std::shared_ptr<UserKernel>> recent{128};
};

Kernels& known_kernels() {
  static auto* const all = new Kernels;
  return *all;
}

std::string content_of(const Listing& listing) {
  std::string content = listing.name + '\0';
  for (const kernels::Statement& own : listing.statements) {
    const auto [a, b, c, d] = own.operands;
    const std::array<int64_t, 7> fields = {own.op, static_cast<int64_t>(own.type),     a, b, c,
                                           d,      static_cast<int64_t>(own.immediate)};
    content.append(reinterpret_cast<const char*>(fields.data()), sizeof fields);
  }
  return content;
}

}  // namespace

std::shared_ptr<UserKernel> kernel_taking(kiln_kernel handle, const kiln_argument* arguments,
                                          int count, const Device& device) {
  std::shared_ptr<UserKernel> kernel =
      known_kernels().table.at(handle, "kernel", "a kernel").kernel;
  const Listing& listing = kernel->listing();
  if (count != listing.parameters)
    fail(Error::argument, "kernel '{}' takes {} arguments, but count is {}", listing.name,
         listing.parameters, count);
  if (count > 0) require_pointer(arguments, "arguments");
  if (listing.has_doubles && !device.target().has_doubles) {
    fail(Error::no_doubles, "kernel '{}' uses f64, but {} ({}) has no double precision",
         listing.name, device, device.info().name);
  }
  return kernel;
}

Array array_argument(const Listing& listing, int position, af_array handle) {
  Array array = unwrap(handle, "an argument");
  if (array.type() != listing[position].type) {
    fail(Error::type, "argument {} of '{}' is {}, but must be {}. array::as converts it",
         position + 1, listing.name, array, listing[position].type);
  }
  return array;
}

}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err kiln_create_kernel(kiln_kernel* out, const char* name, const kiln_instruction* instructions,
                          int count) {
  return entry(out, [&] {
    if (count < 0) fail(Error::argument, "count is {}, but must not be negative", count);
    if (count > 0) require_pointer(instructions, "instructions");
    Listing listing(std::string(to_text(name, "name")), {instructions, static_cast<size_t>(count)});
    const std::string content = content_of(listing);
    const std::lock_guard lock(known_kernels().mutex);
    auto& [own_content, handle] = *known_kernels().by_content.try_emplace(content).first;
    if (handle == nullptr) {
      const auto* recent = known_kernels().recent.find(content);
      const auto kernel = recent != nullptr ? *recent : UserKernel::make(std::move(listing));
      known_kernels().recent.keep(content, kernel);
      handle = known_kernels().table.add(Created{kernel, &own_content});
    }
    ++known_kernels().table.find(handle)->references;
    return handle;
  });
}

af_err kiln_release_kernel(kiln_kernel kernel) {
  return entry([&] {
    if (kernel == nullptr) return;
    const std::lock_guard lock(known_kernels().mutex);
    Created& created = known_kernels().table.at(kernel, "kernel", "a kernel");
    if (--created.references > 0) return;
    known_kernels().by_content.erase(known_kernels().by_content.find(*created.content));
    known_kernels().table.remove(kernel);
  });
}

af_err kiln_apply_function(af_array* out, kiln_kernel function, int result,
                           const kiln_argument* arguments, int count) {
  return entry(out, [&] {
    Device& device = active_device();
    const auto kernel = kernel_taking(function, arguments, count, device);
    const Listing& listing = kernel->listing();
    if (!listing.is_function || count < 1 || count > max_inputs) {
      fail(Error::argument,
           "'{}' is not element-wise. Such a function takes 1 to {} numbers, and has no arrays, "
           "ids, barriers, checks or early end",
           listing.name, max_inputs);
    }
    if (result < 0 || result >= std::ssize(listing.results))
      fail(Error::argument, "result is {}, but '{}' has {}", result, listing.name,
           listing.results.size());
    std::vector<Array> operands;
    for (int position = 0; position < count; ++position) {
      const auto [handle, bits] = arguments[position];
      const DType type = listing[position].type;
      operands.push_back(handle != nullptr
                             ? array_argument(listing, position, handle)
                             : constant(device, {type, kernels::trimmed(bits, type)}, column(1)));
    }
    std::vector<const Array*> pointers(count);
    std::ranges::transform(operands, pointers.begin(),
                           [](const Array& operand) { return &operand; });
    return map_many(kernel->formula(result), listing[listing.results[result]].type, pointers);
  });
}
