#include "backends/cuda/hopper/attention.h"

#include <cstring>

#include "backends/cuda/hopper/attention_job.h"
#include "backends/cuda/hopper/source.h"
#include "backends/cuda/source.h"
#include "base/text.h"

namespace kiln::cuda::hopper {
namespace {

using Part = Attention::Part;
using Pass = AttentionKernel::Pass;

constexpr Index widest = 128;
constexpr Index alignment = 8;  // In elements: 16 bytes.
// About half of the cache.
constexpr Index cached_bytes = Index{24} << 20;
// The kernels take a key that has such a score to have no weight beside any other.
constexpr double greatest_fill = -1e4;

struct Tensor {
  const Part& part;
  std::array<Index, 4> extents;

  std::array<Index, 3> strides() const { return {part.row, part.head, part.batch}; }

  bool suits_copies() const {
    for (int axis = 1; axis < 4; ++axis) {
      const Index stride = strides()[axis - 1];
      if (extents[axis] > 1 && (stride <= 0 || stride % alignment != 0)) return false;
    }
    return std::bit_cast<uintptr_t>(part.address.pointer()) % 16 == 0 &&
           extents[0] % alignment == 0 && extents[0] <= widest;
  }

  void describe(std::vector<uint64_t>& words) const {
    words.insert(words.end(),
                 {std::bit_cast<uint64_t>(part.address.memory), part.address.offset / 2});
    for (const Index extent : extents) words.push_back(extent);
    for (const Index stride : strides()) words.push_back(stride);
  }
};

AttentionJob::Rows rows_of(const Part& part, int size) {
  return {static_cast<char*>(part.address.memory), static_cast<Index>(part.address.offset),
          part.row * size, part.head * size, part.batch * size};
}

AttentionKernel kernel_for(Pass pass, const Attention& work) {
  const bool is_narrow = std::max(work.width, work.value_width) <= 64;
  AttentionKernel kernel = {pass, work.type, std::nullopt, is_narrow ? 64 : 128, 2, 128};
  if (work.mask.exists()) kernel.mask_type = work.mask_type;
  kernel.slots = is_narrow ? 8 : 4;
  kernel.buffers = 2;
  // Narrow heads have more exponentials for each product, which a third warpgroup hides. But its
  // taller blocks waste more beside a diagonal, and at the end.
  const Index rows = pass == Pass::of_keys ? work.keys : work.queries;
  const bool has_diagonal = work.band != Band() || work.mask.exists();
  if (is_narrow && rows >= (pass == Pass::forward && has_diagonal ? 2048 : 1000)) {
    kernel.groups = 3;
    if (pass != Pass::forward) kernel.step = 64;
  }
  if (pass == Pass::of_queries && !is_narrow)
    kernel.buffers = 1, kernel.step = 64, kernel.slots = 8;
  if (pass == Pass::of_keys && !is_narrow) kernel.step = 64, kernel.slots = 6;
  return kernel;
}

AttentionJob job_for(Pass pass, const Attention& work) {
  const auto narrow = [](Index count) {
    return static_cast<int>(std::clamp(count, -Band::open, Band::open));
  };
  const auto for_each_query = [&](Address address, int bytes) {
    return rows_of({address, 1, work.queries, work.queries * work.heads}, bytes);
  };
  const Index group = work.heads / work.key_heads;
  const Index row_bytes = 2 * (work.width + work.value_width);
  const Index heads_in_cache = pass == Pass::of_keys
                                   ? cached_bytes / (work.queries * group * row_bytes)
                                   : cached_bytes / (work.keys * row_bytes) * group;
  return {.first_result = rows_of(pass == Pass::forward      ? work.out
                                  : pass == Pass::of_queries ? work.query_gradient
                                                             : work.key_gradient,
                                  2),
          .second_result = rows_of(work.value_gradient, 2),
          .mask = rows_of(work.mask, size_of(work.mask_type)),
          .tiles = rows_of(work.tiles, 1),
          .log_sums = for_each_query(work.log_sums, 8),
          .deltas = for_each_query(work.room, 4),
          .queries = narrow(work.queries),
          .keys = narrow(work.keys),
          .width = narrow(work.width),
          .value_width = narrow(work.value_width),
          .heads = narrow(work.heads),
          .key_heads = narrow(work.key_heads),
          .batches = narrow(work.batches),
          .lowest = narrow(work.band.lowest),
          .highest = narrow(work.band.highest),
          .heads_in_cache = narrow(std::clamp<Index>(heads_in_cache, 1, work.heads * work.batches)),
          .scale = static_cast<float>(work.scale),
          .fill = static_cast<float>(work.fill)};
}

bool suits_kernels(const Attention& work) {
  const bool has_plain_mask = !work.mask.exists() || work.mask_type == work.type ||
                              work.mask_type == DType::f32 ||
                              (work.mask_type == DType::b8 && work.fill <= greatest_fill);
  return (work.type == DType::f16 || work.type == DType::bf16) && has_plain_mask &&
         work.scale > 1e-30 && work.scale < 1e30 &&
         std::max(work.queries, work.keys) < Band::open / 2 &&
         ceil_div(std::max(work.queries, work.keys), 64) * work.heads * work.batches < Band::open;
}

}  // namespace

std::string AttentionKernel::source() const {
  const DType mask_element = mask_type.value_or(DType::b8);
  return std::string(types_prelude) + primitives_text + attention_job_text +
         text(R"(
enum Pass {{ forward, of_queries, of_keys }};
constexpr Pass pass = (Pass){};
constexpr bool is_bfloat = {}, has_mask = {};
constexpr int width = {}, groups = {}, step = {}, slots = {}, buffers = {}, shared_bytes = {};
typedef {} MaskElement;
)",
              int{pass}, int{type == DType::bf16}, int{mask_type.has_value()}, width, groups, step,
              slots, buffers, shared_bytes, mask_element == DType::b8 ? DType::u8 : mask_element) +
         function_for("multiply", {type, step}) +
         function_for("multiply_registers", {type, width, true, true, false}) + attention_text;
}

Signature AttentionKernel::signature() const {
  const TensorBox streamed = {2, step};
  const TensorBox resident = {2, 64 * groups};
  return {.symbol = "kiln_attention",
          .threads = 128 * (groups + 1),
          .shared_bytes = shared_bytes,
          .takes_struct = true,
          .tensors = {streamed, streamed, resident, resident, resident}};
}

std::vector<AttentionLaunch> launches_for(const Attention& work, int processors) {
  const auto by_query = [&](const Part& part, Index width) {
    return Tensor{part, {width, work.queries, work.heads, work.batches}};
  };
  const auto by_key = [&](const Part& part, Index width) {
    return Tensor{part, {width, work.keys, work.key_heads, work.batches}};
  };
  const Tensor query = by_query(work.query, work.width);
  const Tensor key = by_key(work.key, work.width);
  const Tensor value = by_key(work.value, work.value_width);
  const Tensor out = by_query(work.out, work.value_width);
  const Tensor slope = by_query(work.out_gradient, work.value_width);
  const auto all_suit = [](std::initializer_list<Tensor> tensors) {
    return std::ranges::all_of(tensors, &Tensor::suits_copies);
  };
  if (!suits_kernels(work) || !all_suit({query, key, value, out})) return {};

  const auto launch = [&](Pass pass, std::initializer_list<Tensor> streamed_and_resident) {
    const AttentionJob job = job_for(pass, work);
    AttentionLaunch own = {kernel_for(pass, work), 0, std::vector<uint64_t>(sizeof(job) / 8)};
    const auto [width, rows, heads, batches] = streamed_and_resident.begin()[2].extents;
    own.groups = std::min<Index>(ceil_div(rows, Index{64} * own.kernel.groups) * heads * batches,
                                 processors);
    std::memcpy(own.arguments.data(), &job, sizeof(job));
    for (const Tensor& tensor : streamed_and_resident) tensor.describe(own.arguments);
    return own;
  };
  if (!work.is_backward()) return {launch(Pass::forward, {key, value, query, query, query})};
  if (!all_suit({slope, by_query(work.query_gradient, work.width),
                 by_key(work.key_gradient, work.width),
                 by_key(work.value_gradient, work.value_width)}))
    return {};
  return {launch(Pass::of_queries, {key, value, query, slope, out}),
          launch(Pass::of_keys, {query, slope, key, value, value})};
}

}  // namespace kiln::cuda::hopper
