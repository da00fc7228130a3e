// Felzenszwalb and Huttenlocher's method. A thread takes a line, and keeps a stack of the parabolas
// that make up their lower envelope, each with the place from which it is the lowest.
#include "ops/image/distance.h"

#include "exec/launch.h"

namespace kiln::ops {
namespace {

using ir::Value;

void write_envelope(ir::Builder& builder, Elements in, Elements sites, Elements starts,
                    Elements squares, Elements positions, Value lines, Value stride, Value extent,
                    Value unit) {
  constexpr double endless = std::numeric_limits<double>::infinity();
  const Value line = global_thread(builder, in.index_type());
  builder.when(line < lines, [&] {
    const Value first = line / stride * stride * extent + line % stride;
    const auto place = [&](Value at) { return first + cast(at, line.type()) * stride; };
    const auto real = [&](Value at) { return cast(at, in.type()); };
    const ir::Variable top = builder.variable(like(line, -1));
    builder.repeat(extent, [&](Value at) {
      const Value height = in.load(place(at)).real;
      builder.when(height < endless, [&] {
        const ir::Variable start = builder.variable(height);
        builder.loop([&] {
          builder.leave(top.get() < 0);
          const Value site = sites.load(place(top.get())).real;
          const Value rise = (height - in.load(place(site)).real) / unit;
          start.set(0.5 * (rise / (real(at) - real(site)) + real(at) + real(site)));
          builder.leave(start.get() > starts.load(place(top.get())).real);
          top.set(top.get() - 1);
        });
        top.set(top.get() + 1);
        sites.store(place(top.get()), at);
        starts.store(place(top.get()), select(top.get() > 0, start.get(), -endless));
      });
    });
    builder.repeat(extent, [&](Value iteration) {
      const Value at = extent - 1 - iteration;
      builder.loop([&] {
        builder.leave(top.get() <= 0);
        builder.leave(starts.load(place(top.get())).real < real(at));
        top.set(top.get() - 1);
      });
      const Value site = sites.load(place(top.get()), top.get() >= 0).real;
      const Value gap = real(at) - real(site);
      squares.store(place(at), in.load(place(site)).real + unit * gap * gap);
      positions.store(place(at), site);
    });
  });
}

}  // namespace

Nearest nearest_along(const Array& squares, int axis, double spacing) {
  Device& device = squares.device();
  const auto room = [&](DType type) { return allocate(device, type, squares.shape()); };
  const Index lines = squares.elements() / squares.size(axis);
  return with_threads(device, [&](int most_threads) {
    const int threads = std::min(most_threads, 64);
    Nearest nearest = {room(squares.type()), room(DType::s32)};
    launch<write_envelope>("envelope", device, {ceil_div(lines, threads), threads}, squares,
                           Out{room(DType::s32)}, Out{room(squares.type())}, Out{nearest.squares},
                           Out{nearest.positions}, lines, dense_strides(squares.shape())[axis],
                           squares.size(axis), Scalar::of(spacing * spacing, squares.type()));
    return nearest;
  });
}

}  // namespace kiln::ops
