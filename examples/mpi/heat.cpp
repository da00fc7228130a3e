// Heat spreads through a square plate with cold edges. Each rank has a strip of columns.
// Usage: mpirun -n RANKS mpi_heat [SIDE [STEPS [OUTPUT.npy]]]
#include <arrayfire.h>
#include <kiln/files.h>
#include <kiln/mpi.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace {

af::array step(const af::array& strip) {
  const af::dim4 one_row(1, 0, 0, 0);
  const af::array around =
      af::pad(kiln::mpi::exchange_halos(strip, 1), one_row, one_row, AF_PAD_ZERO);
  const af::seq before(0, af::end - 2), middle(1, af::end - 1), after(2, af::end);
  const af::array neighbours = around(before, middle) + around(after, middle) +
                               around(middle, before) + around(middle, after);
  af::array next = strip + 0.2F * (neighbours - 4 * strip);
  next.eval();
  return next;
}

void simulate(dim_t side, int steps, const char* output) {
  kiln::mpi::choose_device();
  const int rank = kiln::mpi::rank();
  const int ranks = kiln::mpi::size();
  if (side < 2 * dim_t{ranks} || steps < 1)
    throw std::runtime_error("SIDE must be at least twice the ranks, and STEPS at least 1");
  const dim_t first = side * rank / ranks;
  const af::dim4 dims(side, side * (rank + 1) / ranks - first);

  // A hot disc, off centre, on a warm plate.
  const af::array y = af::range(dims, 0) / side - 0.4F;
  const af::array x = (af::range(dims, 1) + first) / side - 0.55F;
  af::array strip = 20 + 80 * (x * x + y * y < 0.09F).as(f32);

  // The first half of the steps also compiles the kernels, so only the second is timed.
  double start = 0;
  for (int done = 0; done < steps; ++done) {
    if (done == steps / 2) {
      af::sync();
      start = MPI_Wtime();
    }
    strip = step(strip);
  }
  af::sync();
  const int timed = steps - steps / 2;
  const double seconds = (MPI_Wtime() - start) / timed;

  const af::array heat = kiln::mpi::all_reduce(af::sum<af::array>(strip));
  if (rank == 0) {
    std::printf("%d ranks: mean temperature %.4f, %.3f ms a step\n", ranks,
                heat.scalar<float>() / static_cast<double>(side * side), 1000 * seconds);
  }
  if (output == nullptr) return;
  const af::array plate = kiln::mpi::gather(strip, 1);
  if (rank == 0) kiln::save(output, plate);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    simulate(argc > 1 ? std::atoll(argv[1]) : 1024, argc > 2 ? std::atoi(argv[2]) : 500,
             argc > 3 ? argv[3] : nullptr);
    const kiln::mpi::Timeout timeout("MPI_Finalize");
    return MPI_Finalize();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return MPI_Abort(MPI_COMM_WORLD, 1);
  }
}
