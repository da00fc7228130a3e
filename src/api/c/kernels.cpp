// Runs a user's kernel: binds its arguments, launches it, and reports its fault.
#include "api/c/entry.h"
#include "api/c/kernel_handles.h"
#include "backends/registry.h"
#include "compiler/expression.h"
#include "exec/evaluate.h"
#include "exec/tracing.h"
#include "exec/update.h"
#include "kernels/fault.h"
#include "platform/settings.h"

namespace kiln::api {
namespace {

using namespace kernels;

class Run {
 public:
  Run(kiln_kernel handle, const kiln_range& range, const kiln_argument* arguments, int count,
      bool is_checked)
      : device_(active_device()),
        kernel_(kernel_taking(handle, arguments, count, device_)),
        listing_(kernel_->listing()),
        arguments_(arguments, count),
        range_(range),
        grid_(listing_, range_, device_, device_.target().max_threads),
        shapes_(count),
        layouts_(count) {
    variant_.is_checked = is_checked;
    for (int position = 0; position < count; ++position) check_argument(position);
  }

  UserKernel::Compiled compile() {
    for (;;) {
      variant_.group = grid_.group;
      variant_.is_flat = grid_.groups[1] * grid_.groups[2] <= 1;
      UserKernel::Compiled compiled = kernel_->compiled(device_, variant_);
      if (compiled.program != nullptr) return compiled;
      if (listing_.cooperates) {
        fail(Error::size,
             "{} runs kernel '{}' in groups of up to about {}, but the range has groups of {}",
             device_, listing_.name, compiled.most_threads,
             grid_.group[0] * grid_.group[1] * grid_.group[2]);
      }
      grid_ = WorkGrid(listing_, range_, device_, compiled.most_threads);
    }
  }

  // Leaves a stray write for the next wait to raise.
  void launch() {
    if (grid_.group_count() == 0) return;
    place_arrays();
    const UserKernel::Compiled compiled = compile();
    device_.faults().watch(
        [&](Address record) { launch(compiled, record); },
        [kernel = kernel_, grid = grid_, shapes = shapes_](const FaultLog::Record& record) {
          kernels::report_fault(fault_in(record, grid), kernel->listing(), shapes);
        });
  }

  kiln_fault launch_and_wait() {
    if (grid_.group_count() == 0) return {ir::none};
    place_arrays();
    const UserKernel::Compiled compiled = compile();
    FaultLog::Record record{};
    const Array own = upload(device_, DType::s32, {fault_fields}, record.data());
    launch(compiled, layout_of(own).address(DType::s32));
    download(own, record.data());
    return fault_in(record, grid_);
  }

  [[noreturn]] void report_fault(const kiln_fault& fault) const {
    kernels::report_fault(fault, listing_, shapes_);
  }

 private:
  void launch(const UserKernel::Compiled& compiled, Address record) {
    const std::vector<uint64_t> all = words(record);
    std::vector<uint64_t> kept(compiled.kept->size());
    std::ranges::transform(*compiled.kept, kept.begin(),
                           [&](int position) { return all[position]; });
    device_.launch({*compiled.program, grid_.group_count(), kept, bytes_});
  }

  void check_argument(int position) {
    af_array handle = arguments_[position].array;
    const bool wants_array = is_array(listing_[position].op);
    if (wants_array != (handle != nullptr)) {
      fail(Error::argument, "argument {} of '{}' must be {} {}", position + 1, listing_.name,
           wants_array ? "an array of" : "one", listing_[position].type);
    }
    const auto first =
        std::ranges::find(arguments_, handle, &kiln_argument::array) - arguments_.begin();
    variant_.same_as.push_back(wants_array ? static_cast<int>(first) : position);
    if (!wants_array) return;
    const Array array = array_argument(listing_, position, handle);
    if (is_traced(held(handle).array())) refuse_gradient(array, text("kernel '{}'", listing_.name));
    shapes_[position] = array.shape();
    variant_.has_huge_arrays |= array.elements() > small_storage;
    for (int size = 0; size <= whole_length; ++size) {
      if ((listing_[position].narrow_sizes >> size & 1) != 0 &&
          (size == whole_length ? array.elements() : array.size(size)) > INT32_MAX) {
        fail(Error::size, "argument {} of '{}' is {}, whose size the kernel takes in 32 bits",
             position + 1, listing_.name, array);
      }
    }
  }

  // What is only read comes first. Its memory is then in use, so a written copy gets its own.
  void place_arrays() {
    std::vector<bool> is_written(arguments_.size());
    for (int position = 0; position < listing_.parameters; ++position) {
      if (listing_[position].is_written) is_written[variant_.same_as[position]] = true;
    }
    for (const bool writes : {false, true}) {
      for (int position = 0; position < listing_.parameters; ++position) {
        if (has_own_memory(position) && is_written[position] == writes) place(position, writes);
      }
    }
  }

  bool has_own_memory(int position) const {
    return is_array(listing_[position].op) && variant_.same_as[position] == position;
  }

  void place(int position, bool is_written) {
    af_array handle = arguments_[position].array;
    const DType type = listing_[position].type;
    const Index elements = element_count(shapes_[position]);
    Layout& layout = layouts_[position];
    if (elements == 0) {
      layout = layout_of(allocate(device_, type, {1}));
    } else if (is_written) {
      modify(handle, "an argument", [&](Array& array) {
        make_private(array);
        layout = layout_of(array);
      });
    } else {
      layout = dense_layout_of(unwrap(handle));
    }
    variant_.has_huge_arrays |= layout.offset + elements > small_storage;
    const Index threads = grid_.group_count() * grid_.group[0] * grid_.group[1] * grid_.group[2];
    bytes_ += std::min(elements, listing_.has_loops ? elements : 4 * threads) * size_of(type);
  }

  std::vector<uint64_t> words(Address record) const {
    const auto address = [](const Layout& layout) {
      return std::bit_cast<uint64_t>(layout.storage->buffer.memory());
    };
    std::vector<uint64_t> all;
    for (const Triple& triple : {grid_.items, grid_.user_group, grid_.groups})
      all.insert(all.end(), triple.begin(), triple.end());
    all.insert(all.end(),
               {std::bit_cast<uint64_t>(record.memory), record.offset / sizeof(int32_t)});
    for (int position = 0; position < listing_.parameters; ++position) {
      if (!is_array(listing_[position].op))
        all.push_back(trimmed(arguments_[position].bits, listing_[position].type));
      if (!has_own_memory(position)) continue;
      all.push_back(address(layouts_[position]));
      all.push_back(layouts_[position].offset);
      all.insert(all.end(), shapes_[position].begin(), shapes_[position].end());
      all.push_back(element_count(shapes_[position]));
    }
    return all;
  }

  Device& device_;
  std::shared_ptr<UserKernel> kernel_;
  const Listing& listing_;
  std::span<const kiln_argument> arguments_;
  kiln_range range_;
  WorkGrid grid_;
  Variant variant_;
  std::vector<Shape> shapes_;
  std::vector<Layout> layouts_;
  Index bytes_ = 0;
};

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err kiln_run_kernel(kiln_kernel kernel, const kiln_range* range, const kiln_argument* arguments,
                       int count, kiln_fault* fault) {
  return entry([&] {
    require_pointer(range, "range");
    const bool is_checked = fault != nullptr || settings().check_indices;
    Run run(kernel, *range, arguments, count, is_checked);
    if (!is_checked) return run.launch();
    const kiln_fault found = run.launch_and_wait();
    if (fault != nullptr) {
      *fault = found;
    } else if (found.instruction != ir::none) {
      run.report_fault(found);
    }
  });
}

af_err kiln_compile_kernel(kiln_kernel kernel, const kiln_range* range,
                           const kiln_argument* arguments, int count, bool is_checked) {
  return entry([&] {
    require_pointer(range, "range");
    Run(kernel, *range, arguments, count, is_checked || settings().check_indices).compile();
  });
}
