#include "kernels/grid.h"

#include <bit>

#include "base/error.h"

namespace kiln::kernels {
namespace {

// OpenCL on a CPU keeps these on a thread's stack.
constexpr size_t most_private_bytes_of_group = 1 << 20;

Shape shown(const Triple& triple) { return {triple[0], triple[1], triple[2]}; }

Index threads_for(Index items, Index most) {
  return static_cast<Index>(
      std::bit_ceil(static_cast<uint64_t>(std::clamp<Index>(items, 1, most))));
}

Triple chosen_group(const Listing& listing, const Triple& items, const Target& target, Index most) {
  const Index rows = items[1] * items[2];
  Index threads = 256;
  if (target.kind == TargetKind::cpu) {
    // Loops may make a few items a lot of work, which the threads should share.
    const bool are_few =
        items[0] * std::min<Index>(rows, INT32_MAX) < 2048 * Index{target.compute_units};
    threads = !listing.has_loops ? 1024 : are_few ? 32 : 256;
  }
  if (listing.private_bytes > 0)
    most = std::min(most, static_cast<Index>(
                              std::bit_floor(most_private_bytes_of_group / listing.private_bytes)));
  threads = std::min(threads, most);
  if (rows == 1 || (target.kind == TargetKind::cpu && items[0] >= 16)) return {threads, 1, 1};
  const Index width = threads_for(items[0], std::min<Index>(threads, 32));
  const Index height = threads_for(items[1], threads / width);
  const Index depth = threads_for(items[2], threads / width / height);
  return {threads / height / depth, height, depth};
}

void check_group(const Listing& listing, const Triple& group, const Device& device) {
  const Target& target = device.target();
  const Index threads = std::min<Index>(group[0] * group[1], INT32_MAX) * group[2];
  if (threads > target.largest_group) {
    fail(Error::size, "kernel '{}' has groups of {}, but {} allows {} work items in one",
         listing.name, shown(group), device, target.largest_group);
  }
  if (listing.shared_bytes > target.shared_bytes) {
    fail(Error::size, "kernel '{}' has {} bytes of shared arrays, but {} allows {}", listing.name,
         listing.shared_bytes, device, target.shared_bytes);
  }
  if (listing.private_bytes * threads > most_private_bytes_of_group) {
    fail(Error::size,
         "kernel '{}' has {} bytes of private arrays in a group of {}, and the limit is {}",
         listing.name, listing.private_bytes * threads, shown(group), most_private_bytes_of_group);
  }
}

}  // namespace

WorkGrid::WorkGrid(const Listing& listing, const kiln_range& range, const Device& device,
                   int most_threads) {
  std::ranges::copy(range.items, items.begin());
  std::ranges::copy(range.group, user_group.begin());
  if (std::ranges::min(items) < 0 || std::ranges::max(items) > INT32_MAX)
    fail(Error::size, "the range is {}, but each dim must be from 0 to {}", shown(items),
         INT32_MAX);
  if (user_group == Triple{}) {
    if (listing.names_groups || listing.cooperates)
      fail(Error::argument, "kernel '{}' works in groups, so its range {} needs a size of group",
           listing.name, shown(items));
    user_group = {1, 1, 1};
  }
  for (int dim = 0; dim < 3; ++dim) {
    if (user_group[dim] < 1 || items[dim] % user_group[dim] != 0)
      fail(Error::size, "the range {} does not divide into groups of {}", shown(items),
           shown(user_group));
  }
  if (listing.cooperates) check_group(listing, user_group, device);
  group =
      listing.cooperates ? user_group : chosen_group(listing, items, device.target(), most_threads);
  for (int dim = 0; dim < 3; ++dim) groups[dim] = ceil_div(items[dim], group[dim]);
  if (std::min(groups[0] * groups[1], Index{1} << 31) * groups[2] > INT32_MAX) {
    fail(Error::size, "the range {} makes over {} groups of {}", shown(items), INT32_MAX,
         shown(group));
  }
  if (groups[2] == 0) groups = {};
}

Triple WorkGrid::item_at(Index group_number, Index thread) const {
  Triple item{};
  for (int dim = 0; dim < 3; ++dim) {
    item[dim] = group_number % groups[dim] * group[dim] + thread % group[dim];
    group_number /= groups[dim];
    thread /= group[dim];
  }
  return item;
}

}  // namespace kiln::kernels
