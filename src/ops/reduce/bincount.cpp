#include "ops/reduce/bincount.h"

#include "base/error.h"
#include "exec/launch.h"
#include "ops/data/repeated_positions.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

using ir::Value;

constexpr Index most_private_bins = 4096;
constexpr Index chunk_length = 1 << 15;

// Each group counts one chunk of a line in its own memory.
void write_chunk_counts(ir::Builder& builder, Elements labels, Elements counts, Value length,
                        Value chunks, Value bins, Index loads_in_flight) {
  const DType type = labels.index_type();
  const ir::MemoryId own = builder.shared(DType::u32, most_private_bins);
  const Value thread = cast(builder.thread(), type);
  const Value group = cast(builder.group(), type);
  const int threads = builder.threads();
  const auto for_each_bin = [&](const auto& visit) {
    builder.repeat((bins + (threads - 1)) / threads, [&](Value iteration) {
      const Value bin = iteration * threads + thread;
      builder.when(bin < bins, [&] { visit(bin); });
    });
  };
  for_each_bin([&](Value bin) { builder.store(own, bin, builder.integer(0, DType::u32)); });
  builder.barrier();
  const Value first = group % chunks * chunk_length;
  const Value count = min(length - first, chunk_length);
  const Value start = group / chunks * length + first;
  const Index stride = threads * loads_in_flight;
  builder.repeat((count + (stride - 1)) / stride, [&](Value iteration) {
    std::vector<std::pair<Value, Value>> loaded(loads_in_flight);
    for (int step = 0; step < loads_in_flight; ++step) {
      const Value at = iteration * stride + step * threads + thread;
      loaded[step] = {cast(labels.load(start + at, at < count).real, DType::u32), at < count};
    }
    for (const auto& [label, is_inside] : loaded) {
      builder.atomic(ir::Op::add, own, cast(label, DType::s32), like(label, 1),
                     is_inside & (label < cast(bins, DType::u32)));
    }
  });
  builder.barrier();
  for_each_bin([&](Value bin) { counts.store(group * bins + bin, builder.load(own, bin)); });
}

void write_direct_counts(ir::Builder& builder, Elements labels, Elements counts, Value total,
                         Value length, Value bins) {
  const Value at = global_thread(builder, labels.index_type());
  builder.when(at < total, [&] {
    const Value label = cast(labels.load(at).real, DType::u32);
    counts.add_atomically(at / length * bins + cast(label, at.type()), like(label, 1),
                          label < cast(bins, DType::u32));
  });
}

}  // namespace

Array bincount(const Array& labels, Index bins) {
  Device& device = labels.device();
  const Index length = labels.size(0);
  const Index lines = labels.elements() / length;
  const Shape shape = with_extent(labels.shape(), 0, bins);
  return with_threads(device, [&](int threads) {
    if (bins > most_private_bins || length < std::max<Index>(bins, 512)) {
      if (length > UINT32_MAX) fail(Error::size, "{} has more in a line than u32 counts", labels);
      const Array counts = constant(device, {DType::u32}, shape);
      launch<write_direct_counts>("bincount", device,
                                  {ceil_div(labels.elements(), threads), threads}, labels,
                                  Out{counts}, labels.elements(), length, bins);
      return counts;
    }
    const Index chunks = ceil_div(length, chunk_length);
    const Array counts = allocate(device, DType::u32, {bins, chunks, lines});
    launch<write_chunk_counts>(
        "tally_chunks", device, {chunks * lines, threads}, labels, Out{counts}, length, chunks,
        bins, Fixed{device.target().kind == TargetKind::gpu && length >= 4096 ? 8 : 1});
    const DType type = length > UINT32_MAX ? DType::s64 : DType::u32;
    return reshape(sum(cast(counts, type), axis_bit(1)), shape);
  });
}

Array label_totals(const Array& labels, Index bins, const std::optional<Array>& weights) {
  Device& device = labels.device();
  const Shape line = {labels.elements()};
  const Array places = reshape(labels, line);
  Array zeros = constant(device, {weights ? weights->type() : DType::s64}, {bins});
  if (bins == 0 || labels.is_empty()) return zeros;
  if (weights || device.target().kind == TargetKind::cpu || bins >= UINT32_MAX) {
    return scatter_combined(Combine::sum, zeros, 0, places,
                            weights ? reshape(*weights, line) : integer_like(zeros, 1));
  }
  const Array wide = cast(places, DType::u64);
  return cast(bincount(cast(minimum(wide, integer_like(wide, bins)), DType::u32), bins),
              DType::s64);
}

}  // namespace kiln::ops
