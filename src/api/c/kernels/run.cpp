// Runs a user's kernel: binds its arguments, launches it, and reports its fault.
#include "api/c/entry.h"
#include "api/c/kernels/grid.h"
#include "api/c/kernels/user_kernel.h"
#include "base/settings.h"
#include "device/registry.h"
#include "graph/evaluate.h"
#include "graph/term.h"
#include "graph/tracing.h"
#include "graph/update.h"

namespace kiln::api {
namespace {

using ir::none;

class Run {
 public:
  Run(kiln_kernel handle, const kiln_range& range, const kiln_argument* arguments, int count,
      bool is_checked)
      : device_(active_device()),
        kernel_(kernel_taking(handle, arguments, count, device_)),
        listing_(kernel_.listing()),
        arguments_(arguments, count),
        range_(range),
        grid_(listing_, range_, device_, device_.info().max_lanes),
        shapes_(count),
        layouts_(count) {
    variant_.is_checked = is_checked;
    for (int position = 0; position < count; ++position) check_argument(position);
  }

  const UserKernel::Compiled& compile() {
    for (;;) {
      variant_.group = grid_.group;
      variant_.is_flat = grid_.groups[1] * grid_.groups[2] <= 1;
      const UserKernel::Compiled& compiled = kernel_.compiled(device_, variant_);
      if (compiled.program != nullptr) return compiled;
      if (listing_.cooperates) {
        fail(Error::size,
             "{} runs kernel '{}' in groups of up to about {}, but the range has groups of {}",
             device_, listing_.name, compiled.most_lanes,
             grid_.group[0] * grid_.group[1] * grid_.group[2]);
      }
      grid_ = WorkGrid(listing_, range_, device_, compiled.most_lanes);
    }
  }

  kiln_fault launch() {
    if (grid_.group_count() == 0) return {none};
    place_arrays();
    const UserKernel::Compiled& compiled = compile();
    std::array<int32_t, fault_fields> record{};
    std::optional<Array> faults;
    if (variant_.is_checked) faults = upload(device_, DType::s32, {fault_fields}, record.data());
    const std::vector<uint64_t> all = words(faults);
    std::vector<uint64_t> kept(compiled.kept.size());
    std::ranges::transform(compiled.kept, kept.begin(),
                           [&](int position) { return all[position]; });
    device_.launch({*compiled.program, grid_.group_count(), kept, bytes_});
    if (faults) download(*faults, record.data());
    if (record[fault_claims] == 0) return {none};
    const Triple item =
        grid_.item_at(record[fault_group], record[fault_place] % (1 << fault_lane_bits));
    return {record[fault_place] >> fault_lane_bits,
            {static_cast<int>(item[0]), static_cast<int>(item[1]), static_cast<int>(item[2])},
            int64_t{record[fault_high]} << 32 | static_cast<uint32_t>(record[fault_low])};
  }

  [[noreturn]] void report_fault(const kiln_fault& fault) const {
    const Statement& own = listing_[fault.instruction];
    const std::string who = text("in kernel '{}', work item {}", listing_.name,
                                 Shape{fault.item[0], fault.item[1], fault.item[2]});
    if (own.op == KILN_OP_CHECK && own.operands[2] != none) {
      fail(Error::argument, "{} has the index {} along dim {}, which is outside {}", who,
           fault.value, own.immediate, array_name(own.operands[2]));
    }
    if (own.op == KILN_OP_CHECK) {
      fail(Error::argument, "{} failed a check{}", who,
           own.operands[1] == none ? "" : text(" on the value {}", fault.value));
    }
    fail(Error::argument, "{} has the index {}, which is outside {}", who, fault.value,
         array_name(own.operands[0]));
  }

 private:
  std::string array_name(int position) const {
    const Statement& array = listing_[position];
    if (array.op == KILN_OP_ARRAY)
      return text("argument {}, {}{}", position + 1, array.type, shapes_[position]);
    const auto number =
        std::count_if(listing_.statements.begin(), listing_.statements.begin() + position + 1,
                      [&](const Statement& other) { return other.op == array.op; });
    return text("{} array {}, {}[{}]", array.op == KILN_OP_SHARED_ARRAY ? "shared" : "private",
                number, array.type, array.immediate);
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
    const Index lanes = grid_.group_count() * grid_.group[0] * grid_.group[1] * grid_.group[2];
    bytes_ += std::min(elements, listing_.has_loops ? elements : 4 * lanes) * size_of(type);
  }

  std::vector<uint64_t> words(const std::optional<Array>& faults) const {
    const auto address = [](const Layout& layout) {
      return std::bit_cast<uint64_t>(layout.storage->buffer.memory());
    };
    std::vector<uint64_t> all;
    for (const Triple& triple : {grid_.items, grid_.user_group, grid_.groups})
      all.insert(all.end(), triple.begin(), triple.end());
    if (faults) all.push_back(address(layout_of(*faults)));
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
  UserKernel& kernel_;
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
    Run run(kernel, *range, arguments, count, fault != nullptr || settings().check_indices);
    const kiln_fault found = run.launch();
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
