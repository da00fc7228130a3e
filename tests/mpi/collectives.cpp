// Run under mpirun, with any number of ranks. Every rank can make every rank's input, so it works
// out what to expect with no MPI. It uses no test framework, so that a cluster's mpicxx alone
// builds it. Usage: mpi_collectives [sample|huge|stuck]
#include <arrayfire.h>
#include <kiln/mpi.h>
#include <kiln/statistics.h>
#include <unistd.h>

#include <cstdio>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

namespace {

namespace mpi = kiln::mpi;

int rank = 0;
int ranks = 1;
int checks = 0;
int failures = 0;

void expect(bool holds, const std::string& what) {
  ++checks;
  if (holds) return;
  ++failures;
  std::fprintf(stderr, "rank %d of %d: %s\n", rank, ranks, what.c_str());
}

std::vector<char> bytes_of(const af::array& array) {
  std::vector<char> bytes(array.elements() * af::getSizeOf(array.type()));
  if (!bytes.empty()) array.host(bytes.data());
  return bytes;
}

void expect_same(const af::array& actual, const af::array& wanted, const std::string& what) {
  expect(actual.type() == wanted.type() && actual.dims() == wanted.dims() &&
             bytes_of(actual) == bytes_of(wanted),
         what + " of type " + std::to_string(wanted.type()));
}

void expect_error(af_err code, const std::string& words, const std::function<void()>& call) {
  try {
    call();
    expect(false, "no error that says " + words);
  } catch (const af::exception& error) {
    const std::string message = error.what();
    expect(error.err() == code && message.find(words) != std::string::npos, message);
  }
}

// Integers fill their range. Floats are 1 to 4, so that any order of sums and products is exact.
af::array input_of(int source, const af::dim4& dims, af::dtype type) {
  af::randomEngine engine(AF_RANDOM_ENGINE_PHILOX, source);
  const auto small = [&] { return af::floor(af::randu(dims, f32, engine) * 4) + 1; };
  if (type == f16 || type == f32 || type == f64) return small().as(type);
  if (type != c32 && type != c64) return af::randu(dims, type, engine);
  const af::array real = small();
  return af::complex(real, small() + 0.5).as(type);
}

af::array combined(const af::array& a, const af::array& b, af::binaryOp op) {
  if (op == AF_BINARY_ADD) return a.isbool() ? a || b : a + b;
  if (op == AF_BINARY_MUL) return a * b;
  return op == AF_BINARY_MIN ? af::min(a, b) : af::max(a, b);
}

void check_all_reduce(af::dtype type) {
  const af::dim4 dims(67, 3, 2, 2);
  const af::array own = input_of(rank, dims, type);
  for (const af::binaryOp op : {AF_BINARY_ADD, AF_BINARY_MUL, AF_BINARY_MIN, AF_BINARY_MAX}) {
    if (own.iscomplex() && op >= AF_BINARY_MIN) continue;
    af::array wanted = input_of(0, dims, type);
    for (int source = 1; source < ranks; ++source)
      wanted = combined(wanted, input_of(source, dims, type), op);
    const af::array total = mpi::all_reduce(own, op);
    expect(total.type() == type && total.dims() == dims && af::allTrue<bool>(total == wanted),
           "all_reduce " + std::to_string(op) + " of type " + std::to_string(type));
  }
  expect_same(own, input_of(rank, dims, type), "the input after all_reduce");
}

af::array part(const af::array& whole, int dim, int first, int count) {
  af::index keys[] = {af::span, af::span, af::span, af::span};
  keys[dim] = af::seq(first, first + count - 1);
  return whole(keys[0], keys[1], keys[2], keys[3]);
}

// Rank r has r + 2 layers of the whole.
void check_moves(af::dtype type, int dim) {
  const auto start = [](int source) { return source * (source + 3) / 2; };
  af::dim4 dims(5, 4, 3, 2);
  dims[dim] = start(ranks);
  const af::array whole = input_of(0, dims, type);
  const af::array own = part(whole, dim, start(rank), rank + 2);
  const int root = dim % ranks;
  expect_same(mpi::broadcast(own, root), part(whole, dim, start(root), root + 2), "broadcast");
  expect_same(mpi::gather(own, dim, root), rank == root ? whole : af::array(0, type), "gather");
  for (const auto edge : {AF_PAD_ZERO, AF_PAD_SYM, AF_PAD_CLAMP_TO_EDGE, AF_PAD_PERIODIC}) {
    const int width = (dim + edge) % 2 + 1;
    af::dim4 padding(0, 0, 0, 0);
    padding[dim] = width;
    expect_same(
        mpi::exchange_halos(own, dim, width, edge),
        part(af::pad(whole, padding, padding, edge), dim, start(rank), rank + 2 + 2 * width),
        "halos " + std::to_string(edge) + " along " + std::to_string(dim));
  }
}

void check_edge_cases() {
  const af::array x = af::range(6);
  const af::array none(0, s16);
  expect_same(mpi::all_reduce(none), none, "all_reduce of nothing");
  expect_same(mpi::broadcast(rank == 0 ? none : x), none, "broadcast of nothing");
  expect_same(mpi::gather(none, 1), none, "gather of nothing");
  expect_same(mpi::gather(rank == ranks - 1 ? x.as(s16) : none, 1), rank == 0 ? x.as(s16) : none,
              "gather from one rank");
  expect_same(mpi::exchange_halos(x, 0, 0), x, "halos of no width");
  const af::array holes = af::select(x == rank || x == 5, af::NaN, x);
  if (ranks > 1) {
    expect_same(mpi::all_reduce(holes, AF_BINARY_MIN), af::select(x == 5, af::Inf, x),
                "min of NaN");
    expect_same(mpi::all_reduce(holes, AF_BINARY_MAX), af::select(x == 5, -af::Inf, x),
                "max of NaN");
  }
  // In f16 itself, each 1 would be lost.
  expect_same(mpi::all_reduce(af::constant(rank == 0 ? 2048 : 1, 3, f16)),
              af::constant(2047 + ranks, 3).as(f16), "a sum rounded once");
  expect_same(mpi::all_reduce(af::constant(rank == 0 ? 256 : 1, 3, kiln::bf16)),
              af::constant(255 + ranks, 3).as(kiln::bf16), "a sum of bf16 rounded once");

  const af::array locked = af::range(6);
  locked.lock();
  const af::array total = mpi::all_reduce(locked);
  expect(locked.isLocked() && !total.isLocked(), "locks are as they were");
  locked.unlock();
  const auto launches = kiln::statistics().launches;
  const af::array later = total * 2 + locked;
  expect(kiln::statistics().launches == launches, "what is made from the arrays is lazy");
}

void check_communicators() {
  int own = -1;
  MPI_Request pending = MPI_REQUEST_NULL;
  MPI_Irecv(&own, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &pending);
  mpi::exchange_halos(af::range(1), 0, 1, AF_PAD_PERIODIC);
  MPI_Send(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  expect(own == rank, "the program's own receive got its own message");
  if (ranks != 4) return;

  // On a grid of ranks, a second exchange brings the corners.
  MPI_Comm row = MPI_COMM_NULL;
  MPI_Comm column = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &row);
  MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &column);
  const auto tile = [](const af::array& in, int side) {
    return part(part(in, 0, rank % 2 * 3, side), 1, rank / 2 * 3, side);
  };
  const af::array whole = af::iota(af::dim4(6, 6));
  const af::array tall = mpi::exchange_halos(tile(whole, 3), 0, 1, AF_PAD_PERIODIC, column);
  const af::dim4 padding(1, 1, 0, 0);
  expect_same(mpi::exchange_halos(tall, 1, 1, AF_PAD_PERIODIC, row),
              tile(af::pad(whole, padding, padding, AF_PAD_PERIODIC), 5), "halos on a grid");
  MPI_Comm_free(&row);
  MPI_Comm_free(&column);
}

// Only the last rank makes each mistake.
void check_errors() {
  const int odd = rank == ranks - 1 ? 1 : 0;
  const std::string last = "rank " + std::to_string(ranks - 1);
  const af::array x = af::constant(1, 3, 2);
  expect_error(AF_ERR_ARG, last + ": ", [&] { mpi::broadcast(x, odd ? ranks : 0); });
  expect_error(AF_ERR_ARG, "dim is -1", [&] { mpi::gather(x, -odd); });
  expect_error(AF_ERR_ARG, "width is 3", [&] { mpi::exchange_halos(af::range(3 - odd), 0, 3); });
  expect_error(AF_ERR_SIZE, "empty", [&] { mpi::exchange_halos(odd ? af::array() : x, 0); });
  expect_error(AF_ERR_ARG, "sparse", [&] { mpi::all_reduce(odd ? af::sparse(x) : x); });
  expect_error(AF_ERR_TYPE, "complex", [&] { mpi::all_reduce(x.as(c32), AF_BINARY_MAX); });
  expect_error(AF_ERR_NO_MEM, last,
               [&] { mpi::all_reduce(odd ? af::constant(0, 1 << 22, 1 << 22) : x); });
  expect_error(AF_ERR_ARG, "MPI_COMM_NULL", [&] { mpi::broadcast(x, 0, MPI_COMM_NULL); });
  if (ranks == 1) return;
  const af::array other = odd ? x.T() : x;
  expect_error(AF_ERR_SIZE,
               "rank 0 calls all_reduce on f32[3 2 1 1] op=0, but " + last +
                   " calls all_reduce on f32[2 3 1 1] op=0",
               [&] { mpi::all_reduce(other); });
  expect_error(AF_ERR_SIZE, "f32[2 * 1 1]", [&] { mpi::gather(other, 1); });
  expect_error(AF_ERR_SIZE, "f32[* 3 1 1]", [&] { mpi::exchange_halos(other, 0); });
  expect_error(AF_ERR_DIFF_TYPE, "s32", [&] { mpi::all_reduce(odd ? x.as(s32) : x); });
  expect_error(AF_ERR_ARG, "op=1",
               [&] { mpi::all_reduce(x, odd ? AF_BINARY_MUL : AF_BINARY_ADD); });
  expect_error(AF_ERR_ARG, "root=1", [&] { mpi::broadcast(x, odd); });
  expect_error(AF_ERR_ARG, "width=2", [&] { mpi::exchange_halos(x, 0, 1 + odd); });
  expect_error(AF_ERR_ARG, "calls gather", [&] { odd ? mpi::gather(x, 0) : mpi::all_reduce(x); });
  expect_same(mpi::all_reduce(x), x * ranks, "all_reduce after errors");
}

// Each input is made at the end of a long queue, and the memory of a dropped array, which the queue
// has yet to read, is there to be received into.
void check_order() {
  const bool is_gpu = af::getActiveBackend() == AF_BACKEND_CUDA;
  const af::array ballast = af::constant(1, is_gpu ? 2048 : 16, is_gpu ? 2048 : 16);
  for (int round = 0; round < 8; ++round) {
    af::array spare = af::constant(7, 1000);
    af::eval(spare, ballast);
    for (int repeat = 0; repeat < 10; ++repeat) af::matmul(ballast, ballast);
    const af::array reader = spare + 1;
    reader.eval();
    spare = af::array();
    const af::array x = af::range(1000) + round;
    const af::array nothing(0, f32);
    if (round % 4 == 0) expect_same(mpi::broadcast(rank == 0 ? x : nothing), x, "a late broadcast");
    if (round % 4 == 1) expect_same(mpi::all_reduce(x), x * ranks, "a late all_reduce");
    if (round % 4 == 2)
      expect_same(mpi::gather(rank == ranks - 1 ? x : nothing, 0), rank == 0 ? x : nothing,
                  "a late gather");
    if (round % 4 == 3)
      expect_same(mpi::exchange_halos(x, 1, 1, AF_PAD_PERIODIC), af::tile(x, 1, 3), "late halos");
    expect_same(reader, af::constant(8, 1000), "a reader of reused memory");
  }
}

// Each function once, in few kernels: OpenCL on a CPU compiles slowly.
void check_sample() {
  const auto column = [](const std::vector<int>& values) {
    return af::array(static_cast<dim_t>(values.size()), values.data());
  };
  std::vector<int> all(ranks);
  std::iota(all.begin(), all.end(), 1);
  const af::array own = column({rank + 1});
  expect_same(mpi::all_reduce(own), column({ranks * (ranks + 1) / 2}), "all_reduce");
  expect_same(mpi::broadcast(mpi::gather(own, 0)), column(all), "gather and broadcast");
  expect_same(mpi::exchange_halos(own, 0, 1, AF_PAD_PERIODIC),
              column({all[(rank + ranks - 1) % ranks], rank + 1, all[(rank + 1) % ranks]}),
              "halos");
}

// More elements than an int counts. Each rank needs about 3 GB.
void check_huge() {
  const af::dim4 dims(65537, 32769);
  const auto stripes = [&](int every) {
    return af::tile(af::range(af::dim4(1, dims[1]), 1, s32) % every == 0, dims[0]);
  };
  const auto expect_equal = [](const af::array& actual, const af::array& wanted, const char* what) {
    expect(actual.dims() == wanted.dims() && af::allTrue<bool>(actual == wanted), what);
  };
  expect_equal(mpi::broadcast(stripes(3 + rank)), stripes(3), "a huge broadcast");
  expect_equal(mpi::all_reduce(stripes(rank == 0 ? 3 : 7)), stripes(3) || stripes(7),
               "a huge all_reduce");
  const af::array gathered = mpi::gather(rank == 1 ? stripes(3) : af::array(), 1);
  if (rank == 0) expect_equal(gathered, stripes(3), "a huge gather");
}

}  // namespace

int main(int argc, char** argv) {
  expect_error(AF_ERR_RUNTIME, "MPI_Init", [] { mpi::choose_device(); });
  MPI_Init(&argc, &argv);
  const std::string mode = argc > 1 ? argv[1] : "";
  rank = mpi::rank();
  ranks = mpi::size();
  if (mode == "stuck" && rank == 1) pause();
  const int device = mpi::choose_device();
  expect(device == rank % af::getDeviceCount() && device == af::getDevice(), "a device for each");
  if (mode == "huge") {
    check_huge();
  } else if (mode == "sample") {
    check_sample();
  } else {
    for (int type = f32; type <= s8; ++type) {
      check_all_reduce(static_cast<af::dtype>(type));
      check_moves(static_cast<af::dtype>(type), type % 4);
    }
    check_edge_cases();
    check_communicators();
    check_errors();
    check_order();
  }
  MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) {
    std::printf("%d ranks, memory passed %s: %d checks, %d failures\n%s", ranks,
                mpi::passes_memory_directly() ? "directly" : "through the host", checks, failures,
                af::infoString());
  }
  MPI_Finalize();
  return failures == 0 ? 0 : 1;
}
