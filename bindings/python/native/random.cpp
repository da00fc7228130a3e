// A stream of random numbers, which gives lazy arrays or, for loops, single numbers of Python's.
#include "random.h"

#include <nanobind/stl/string_view.h>

#include <map>

#include "ops/random/samplers.h"
#include "transforms/vmap.h"

namespace kiln::python {
namespace {

// Its state changes only under the GIL.
class Stream {
 public:
  uint64_t seed = 0;
  uint64_t counter = 0;

  // The parameters are numbers, or arrays of the type and on the device.
  Array sample(std::string_view name, nb::handle shape, nb::handle dtype, nb::handle place,
               const nb::tuple& given) {
    Device& device = to_device(place);
    const DType type = to_dtype(dtype);
    std::vector<Array> parameters;
    for (const nb::handle each : given) {
      parameters.push_back(variable_of(each) != nullptr
                               ? to_array(each)
                               : constant(device, to_scalar(each, type), {}));
      check_same_device(device, parameters.back().device());
    }
    // Reading an extent from an array lets other threads run, so it comes before the counter.
    const Shape extents = to_shape(shape);
    check_shape(extents);
    return transforms::draw_for_examples(
        extents, parameters, [&](const Shape& all, const Arrays& own) {
          const ops::Sampling sampling = {device, seed, counter, type, all, own};
          counter += element_count(all);
          const Unlocked guard(!own.empty());
          return ops::sampler_named(name)(sampling);
        });
  }

  // What a sample of one double would hold.
  nb::object number(std::string_view name, const nb::args& given) {
    Request request = {ops::sampler_named(name), seed, DType::f64, given.size()};
    for (size_t slot = 0; slot < given.size(); ++slot)
      request.parameters.at(slot) = std::bit_cast<uint64_t>(nb::cast<double>(given[slot]));
    return to_python(element(request, counter++));
  }

  // What a sample of one from "below" would hold. Nearly always that needs only the stream's bits,
  // which are worked out ahead whatever the bound.
  uint64_t below(uint64_t bound) {
    const uint64_t own = counter++;
    const uint64_t key = seed;
    const uint64_t bits = element({ops::sampler_named("bits"), key, DType::u64, 0}, own).real;
    if (bound == 0) return bits;
    if (bits - bits % bound <= 0 - bound) return bits % bound;
    return element({ops::sampler_named("below"), key, DType::u64, 1, {bound}}, own).real;
  }

 private:
  static constexpr uint64_t batch_size = 256;
  static constexpr size_t most_batches = 64;

  using Key = std::tuple<uintptr_t, uint64_t, std::array<uint64_t, 3>>;

  struct Request {
    ops::Sampler sampler;
    uint64_t seed;
    DType type;
    size_t count;
    std::array<uint64_t, 3> parameters{};

    Key key() const { return {std::bit_cast<uintptr_t>(sampler), seed, parameters}; }
  };

  // A request's results for the counters from `first` on.
  struct Batch {
    uint64_t first = 0;
    DType type = DType::f64;
    std::vector<uint64_t> words;
  };

  // The CPU works it out, so a GPU is not waited for. A request that has come lately is likely to
  // come again, and gets a whole batch.
  Scalar element(const Request& request, uint64_t own) {
    if (transforms::current_batch()) {
      fail(Error::not_supported,
           "under vmap each example draws its own numbers, so they cannot be one of Python's. Give "
           "a size, such as ()");
    }
    uint64_t size = 1;
    if (const auto known = batches_.find(request.key()); known != batches_.end()) {
      const Batch& batch = known->second;
      const uint64_t place = own - batch.first;
      if (place < batch.words.size()) return {batch.type, batch.words[place]};
      if (place < batch.words.size() + batch_size / 4) size = batch_size;
    }
    Device& host = to_device(nb::str("cpu"));
    Batch batch = unlocked([&] {
      std::vector<Array> parameters;
      for (size_t slot = 0; slot < request.count; ++slot)
        parameters.push_back(constant(host, {request.type, request.parameters.at(slot)}, {}));
      const Array values = request.sampler(
          {host, request.seed, own, request.type, {static_cast<Index>(size)}, parameters});
      std::vector<uint64_t> words(size);
      download(values, words.data());
      return Batch{own, values.type(), std::move(words)};
    });
    if (batches_.size() >= most_batches) batches_.clear();
    const Batch& kept = batches_[request.key()] = std::move(batch);
    return {kept.type, kept.words[0]};
  }

  std::map<Key, Batch> batches_;
};

}  // namespace

void bind_random(nb::module_& module) {
  nb::class_<Stream>(module, "Stream")
      .def(nb::init<>())
      .def_rw("seed", &Stream::seed)
      .def_rw("counter", &Stream::counter)
      .def("sample", &Stream::sample, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("number", &Stream::number)
      .def("below", &Stream::below);
  module.def(
      "scalar_of",
      [](nb::handle number, nb::handle dtype, nb::handle place) {
        Device& device = to_device(place);
        const Scalar value = to_scalar(number, to_dtype(dtype));
        return device.target().is_host ? to_python(device, value)
                                       : to_python(constant(device, value, {}));
      },
      nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace kiln::python
