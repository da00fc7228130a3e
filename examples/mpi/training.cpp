// A network learns to tell three spirals apart. Each rank works out the gradient of its share of
// the points, and all take the same step. Usage: mpirun -n RANKS mpi_training [POINTS [STEPS
// [WEIGHTS.npy]]]
#include <arrayfire.h>
#include <kiln/files.h>
#include <kiln/gradient.h>
#include <kiln/mpi.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace {

const int classes = 3;
const int hidden = 64;

struct Points {
  af::array places;
  af::array wanted;

  // Those numbered from `first` to `last`, of `total`.
  Points(dim_t first, dim_t last, dim_t total) {
    const af::array number = af::range(af::dim4(1, last - first + 1), 1, s32) + first;
    const af::array arm = (number % classes).as(f32);
    const af::array radius = 0.2F + 2 * number.as(f32) / total;
    const af::array scatter = (number * 37 % 101).as(f32) / 101;
    const af::array angle = 2 * af::Pi / classes * arm + 2 * radius + scatter;
    places = af::join(0, radius * af::cos(angle), radius * af::sin(angle));
    wanted = (af::range(af::dim4(classes)) == arm).as(f32);
    af::eval(places, wanted);
  }
};

// All the weights are one column, so that one all_reduce serves a step. A layer's bias follows its
// matrix.
struct Layer {
  int first, inputs, outputs;

  int end() const { return first + outputs * (inputs + 1); }
  af::array matrix(const af::array& weights) const {
    return af::moddims(weights(af::seq(first, end() - outputs - 1)), outputs, inputs);
  }
  af::array operator()(const af::array& weights, const af::array& in) const {
    return af::matmul(matrix(weights), in) + weights(af::seq(end() - outputs, end() - 1));
  }
};

void train(dim_t total, int steps, const char* output) {
  kiln::mpi::choose_device();
  const int rank = kiln::mpi::rank();
  const int ranks = kiln::mpi::size();
  if (total < ranks || steps < 1)
    throw std::runtime_error("POINTS must be at least the ranks, and STEPS at least 1");
  const Points points(total * rank / ranks, total * (rank + 1) / ranks - 1, total);

  const Layer first = {0, 2, hidden};
  const Layer second = {first.end(), hidden, hidden};
  const Layer third = {second.end(), hidden, classes};
  af::array weights;
  if (rank == 0)
    weights = af::join(0, af::randn(first.end()), af::randn(third.end() - first.end()) / 8);
  weights = kiln::mpi::broadcast(weights);

  const auto chances_for = [&](const af::array& at) {
    const af::array scores = third(at, af::tanh(second(at, af::tanh(first(at, points.places)))));
    const af::array odds = af::exp(scores - kiln::stop_gradient(af::max(scores, 0)));
    return odds / af::sum(odds, 0);
  };
  const auto own_loss = [&](const af::array& at) {
    return af::sum(-af::log(af::sum(chances_for(at) * points.wanted, 0)), 1) / total;
  };

  // The first half of the steps also compiles the kernels, so only the second is timed.
  double start = 0;
  af::array velocity = af::constant(0, third.end());
  for (int done = 0; done < steps; ++done) {
    if (done == steps / 2) start = MPI_Wtime();
    velocity = 0.9F * velocity - 0.05F * kiln::mpi::all_reduce(kiln::grad(own_loss)(weights));
    weights += velocity;
    af::eval(weights, velocity);
  }
  const int timed = steps - steps / 2;
  const double seconds = (MPI_Wtime() - start) / timed;

  const af::array chances = chances_for(weights);
  const af::array chance = af::sum(chances * points.wanted, 0);
  const af::array loss = kiln::mpi::all_reduce(own_loss(weights));
  const af::array right = kiln::mpi::all_reduce(af::count(chance == af::max(chances, 0), 1));
  if (rank != 0) return;
  std::printf("%d ranks: loss %.5f, accuracy %.2f%%, %.3f ms a step\n", ranks, loss.scalar<float>(),
              100.0 * right.scalar<unsigned>() / static_cast<double>(total), 1000 * seconds);
  if (output != nullptr) kiln::save(output, weights);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    train(argc > 1 ? std::atoll(argv[1]) : 30000, argc > 2 ? std::atoi(argv[2]) : 200,
          argc > 3 ? argv[3] : nullptr);
    const kiln::mpi::Timeout timeout("MPI_Finalize");
    return MPI_Finalize();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return MPI_Abort(MPI_COMM_WORLD, 1);
  }
}
