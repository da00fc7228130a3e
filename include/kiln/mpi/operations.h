// Part of <kiln/mpi.h>: the functions that it declares.
#pragma once

#include <af/arith.h>
#include <af/data.h>
#include <af/index.h>
#include <kiln/mpi/buffer.h>
#include <sched.h>

#include <limits>
#include <numeric>

namespace kiln {
namespace mpi {
namespace detail {

// How many ranks of this machine may run on the processors that this one may.
inline int sharers_of_processors(MPI_Comm machine) {
  cpu_set_t own;
  CPU_ZERO(&own);
  sched_getaffinity(0, sizeof own, &own);
  std::vector<cpu_set_t> sets(size(machine));
  succeed(MPI_Allgather(&own, sizeof own, MPI_BYTE, sets.data(), sizeof own, MPI_BYTE, machine));
  int sharers = 0;
  for (cpu_set_t& set : sets) {
    CPU_AND(&set, &set, &own);
    sharers += CPU_COUNT(&set) > 0;
  }
  return std::max(sharers, 1);
}

// The same elements in a form that every MPI combines rightly. MPI has no narrow floats, Open MPI's
// vector code saturates sums of short integers, and several compare unsigned integers as if signed.
inline af::array to_reducible(const af::array& in, af::binaryOp op) {
  const bool compares = op == AF_BINARY_MIN || op == AF_BINARY_MAX;
  if (in.iscomplex() && compares)
    fail(AF_ERR_TYPE, "in is complex, so it has no minimum or maximum");
  if (in.isempty() || in.isbool()) return in;
  if (in.type() == u32 && compares) return in.as(s64);
  if (in.type() == u64 && compares) return (in ^ (1ULL << 63)).as(s64);
  if (in.isinteger()) return af::getSizeOf(in.type()) < 4 ? in.as(s32) : in;
  const af::array wide = af::getSizeOf(in.type()) < 4 ? in.as(f32) : in;
  const double infinity = std::numeric_limits<double>::infinity();
  return compares ? af::select(af::isNaN(wide), op == AF_BINARY_MIN ? infinity : -infinity, wide)
                  : wide;
}

inline af::array from_reducible(const af::array& total, af::dtype type) {
  if (total.type() == type) return total;
  return type == u64 ? total.as(u64) ^ (1ULL << 63) : total.as(type);
}

inline MPI_Datatype datatype_of(af::dtype type) {
  switch (type) {
    case f32: return MPI_FLOAT;
    case f64: return MPI_DOUBLE;
    case c32: return MPI_C_FLOAT_COMPLEX;
    case c64: return MPI_C_DOUBLE_COMPLEX;
    case s32: return MPI_INT32_T;
    case u32: return MPI_UINT32_T;
    case s64: return MPI_INT64_T;
    case u64: return MPI_UINT64_T;
    default: return MPI_UINT8_T;
  }
}

inline MPI_Op operation_of(af::binaryOp op, af::dtype type) {
  if (type == b8) return op == AF_BINARY_ADD || op == AF_BINARY_MAX ? MPI_LOR : MPI_LAND;
  switch (op) {
    case AF_BINARY_ADD: return MPI_SUM;
    case AF_BINARY_MUL: return MPI_PROD;
    case AF_BINARY_MIN: return MPI_MIN;
    default: return MPI_MAX;
  }
}

inline af::array swapped_with_last(const af::array& in, int dim) {
  unsigned order[] = {0, 1, 2, 3};
  std::swap(order[dim], order[3]);
  return af::reorder(in, order[0], order[1], order[2], order[3]);
}

inline af::array layers(const af::array& in, int dim, dim_t first, dim_t count) {
  af_seq ranges[] = {af_span, af_span, af_span, af_span};
  ranges[dim] = af_make_seq(static_cast<double>(first), static_cast<double>(first + count - 1), 1);
  af_array out = nullptr;
  kiln::check(af_index(&out, in.get(), 4, ranges));
  return af::array(out);
}

// What lies beyond one end of the whole array, given the layers just inside that end.
inline af::array beyond(const af::array& inside, int dim, bool is_before, af::borderType edge) {
  const dim_t width = inside.dims(dim);
  af::dim4 padding(0, 0, 0, 0);
  padding[dim] = width;
  return layers(af::pad(inside, padding, padding, edge), dim, is_before ? 0 : 2 * width, width);
}

}  // namespace detail

inline int rank(MPI_Comm comm) {
  int number = 0;
  detail::succeed(MPI_Comm_rank(detail::usable(comm), &number));
  return number;
}

inline int size(MPI_Comm comm) {
  int count = 0;
  detail::succeed(MPI_Comm_size(detail::usable(comm), &count));
  return count;
}

inline int choose_device(MPI_Comm comm) {
  using namespace detail;
  Call call(Function::choose_device, comm);
  call.together([] {});
  int place = 0;
  {
    const Timeout timeout(call.name);
    MPI_Comm machine = MPI_COMM_NULL;
    succeed(MPI_Comm_split_type(call.comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
    place = rank(machine);
    setenv("KILN_PROCESSES", std::to_string(sharers_of_processors(machine)).c_str(), 0);
    succeed(MPI_Comm_free(&machine));
  }
  call.together([&] { af::setDevice(place % af::getDeviceCount()); });
  return af::getDevice();
}

inline bool passes_memory_directly() {
  detail::usable(MPI_COMM_WORLD);
  return detail::is_direct();
}

inline af::array all_reduce(const af::array& in, af::binaryOp op, MPI_Comm comm) {
  using namespace detail;
  Call call(Function::all_reduce, comm);
  Buffer buffer;
  call.together([&] {
    call.state(Term::op, op);
    call.state_array(in);
    require_within("op", op, AF_BINARY_ADD, AF_BINARY_MAX);
    buffer.fill(to_reducible(in, op));
    buffer.wait_for_device();
  });
  const af::dtype type = buffer.type();
  const int unit = static_cast<int>(af::getSizeOf(type));
  buffer.for_pieces(0, buffer.bytes(), [&](char* piece, int bytes) {
    const Timeout timeout(call.name);
    succeed(MPI_Allreduce(MPI_IN_PLACE, piece, bytes / unit, datatype_of(type),
                          operation_of(op, type), call.comm));
  });
  return from_reducible(buffer.take(), in.type());
}

inline af::array broadcast(const af::array& in, int root, MPI_Comm comm) {
  using namespace detail;
  Call call(Function::broadcast, comm);
  call.together([&] {
    call.state(Term::root, root);
    require_within("root", root, 0, call.size - 1);
    if (call.rank == root) call.state_array(in);
  });
  Buffer buffer;
  call.together([&] {
    call.rank == root ? buffer.fill(in) : buffer.make_room(call.dims(), call.type());
    buffer.wait_for_device();
  });
  buffer.for_pieces(0, buffer.bytes(), [&](char* piece, int bytes) {
    const Timeout timeout(call.name);
    succeed(MPI_Bcast(piece, bytes, MPI_BYTE, root, call.comm));
  });
  return buffer.take();
}

// With `dim` made the last, each rank's part is one stretch of the whole.
inline af::array gather(const af::array& in, int dim, int root, MPI_Comm comm) {
  using namespace detail;
  Call call(Function::gather, comm);
  Buffer part;
  long long length = 0;
  call.together([&] {
    call.state(Term::root, root);
    call.state(Term::dim, dim);
    require_within("root", root, 0, call.size - 1);
    require_within("dim", dim, 0, 3);
    if (in.isempty()) return;
    call.state_array(in, dim);
    part.fill(swapped_with_last(in, dim));
    length = in.dims(dim);
  });
  std::vector<long long> lengths(call.size);
  {
    const Timeout timeout(call.name);
    succeed(
        MPI_Gather(&length, 1, MPI_LONG_LONG, lengths.data(), 1, MPI_LONG_LONG, root, call.comm));
  }
  const long long total = std::accumulate(lengths.begin(), lengths.end(), 0LL);
  Buffer whole;
  call.together([&] {
    af::dim4 dims = call.dims();
    dims[dim] = dims[3];
    dims[3] = total;
    if (total > 0) whole.make_room(dims, call.type());
    (total > 0 ? whole : part).wait_for_device();
  });
  Messages messages(call);
  size_t first = 0;
  for (int source = 0; source < call.size && total > 0; ++source) {
    const size_t bytes = whole.bytes() / total * lengths[source];
    messages.receive(whole, first, bytes, source, 0);
    first += bytes;
  }
  messages.send(part, root, 0);
  messages.wait();
  return total > 0 ? swapped_with_last(whole.take(), dim) : af::array(0, in.type());
}

inline af::array exchange_halos(const af::array& in, int dim, int width, af::borderType edge,
                                MPI_Comm comm) {
  using namespace detail;
  Call call(Function::exchange_halos, comm);
  const bool wraps = edge == AF_PAD_PERIODIC;
  const bool has_neighbour[] = {wraps || call.rank > 0, wraps || call.rank + 1 < call.size};
  const int neighbour[] = {(call.rank + call.size - 1) % call.size, (call.rank + 1) % call.size};
  Buffer sent[2];
  Buffer received[2];
  af::array halos[2];
  call.together([&] {
    call.state(Term::dim, dim);
    call.state(Term::width, width);
    call.state(Term::edge, edge);
    require_within("dim", dim, 0, 3);
    require_within("edge", edge, AF_PAD_ZERO, AF_PAD_PERIODIC);
    call.state_array(in, dim);
    if (in.isempty()) fail(AF_ERR_SIZE, "in is empty");
    require_within("width", width, 0, in.dims(dim));
    for (int side = 0; side < 2 && width > 0; ++side) {
      const af::array inside = layers(in, dim, side == 0 ? 0 : in.dims(dim) - width, width);
      if (has_neighbour[side]) {
        sent[side].fill(inside);
        received[side].make_room(inside.dims(), in.type());
      } else {
        halos[side] = beyond(inside, dim, side == 0, edge);
      }
    }
    sent[has_neighbour[0] ? 0 : 1].wait_for_device();
  });
  if (width == 0) return in;
  // The tag tells the sides apart where one rank is both neighbours.
  Messages messages(call);
  for (int side = 0; side < 2; ++side) {
    messages.receive(received[side], 0, received[side].bytes(), neighbour[side], 1 - side);
    messages.send(sent[side], neighbour[side], side);
  }
  messages.wait();
  for (int side = 0; side < 2; ++side) {
    if (has_neighbour[side]) halos[side] = received[side].take();
  }
  return af::join(dim, halos[0], in, halos[1]);
}

}  // namespace mpi
}  // namespace kiln
