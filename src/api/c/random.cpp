#include "api/c/random.h"

#include <map>

#include "af/random.h"
#include "api/c/entry.h"
#include "api/c/handle_table.h"
#include "backends/registry.h"
#include "base/own_of_thread.h"
#include "transforms/vmap.h"

namespace kiln::api {
namespace {

using ops::Algorithm;
using ops::Distribution;
using ops::RandomEngine;
using SharedEngine = std::shared_ptr<RandomEngine>;

constexpr std::array engine_types = {AF_RANDOM_ENGINE_PHILOX, AF_RANDOM_ENGINE_THREEFRY,
                                     AF_RANDOM_ENGINE_MERSENNE};

HandleTable<SharedEngine>& engines() {
  static auto* const table = new HandleTable<SharedEngine>('R');
  return *table;
}

const SharedEngine& engine_of(af_random_engine handle) {
  return engines().at(handle, "engine", "a random engine");
}

RandomEngine& engine_at(const af_random_engine* handle) {
  require_pointer(handle, "engine");
  return *engine_of(*handle);
}

Algorithm to_algorithm(af_random_engine_type type) {
  const auto* found = std::ranges::find(engine_types, type);
  if (found == engine_types.end()) {
    fail(Error::argument, "rtype is {}, which is not an af_random_engine_type",
         static_cast<int>(type));
  }
  return static_cast<Algorithm>(found - engine_types.begin());
}

// Each thread has one for each device.
struct Defaults {
  std::map<const Device*, af_random_engine> handles;

  ~Defaults() {
    for (const auto& [device, handle] : handles) engines().remove(handle);
  }
};

af_random_engine default_handle() {
  af_random_engine& handle = own_of_thread<Defaults>().handles[&active_device()];
  if (engines().find(handle) == nullptr)
    handle = engines().add(std::make_shared<RandomEngine>(Algorithm::philox, 0));
  return handle;
}

Array draw(af_random_engine engine, Distribution distribution, unsigned ndims, const dim_t* dims,
           af_dtype type) {
  const Shape shape = filled_shape(ndims, dims);
  if (distribution == Distribution::normal && !is_floating(to_dtype(type))) {
    fail(Error::type, "type is {}, but normal numbers are floating", to_dtype(type));
  }
  return transforms::draw_for_examples(shape, {}, [&](const Shape& all, const Arrays& /*none*/) {
    return engine_of(engine)->draw(active_device(), distribution, to_dtype(type), all);
  });
}

}  // namespace

RandomEngine& default_engine() { return *engine_of(default_handle()); }

}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_create_random_engine(af_random_engine* engine, af_random_engine_type rtype,
                               unsigned long long seed) {
  return entry(engine, [&] {
    return engines().add(std::make_shared<RandomEngine>(to_algorithm(rtype), seed));
  });
}

af_err af_retain_random_engine(af_random_engine* out, af_random_engine engine) {
  return entry(out, [&] { return engines().add(engine_of(engine)); });
}

af_err af_release_random_engine(af_random_engine engine) {
  return entry([&] {
    engine_of(engine);
    engines().remove(engine);
  });
}

af_err af_get_default_random_engine(af_random_engine* engine) {
  return entry(engine, default_handle);
}

af_err af_random_engine_set_type(af_random_engine* engine, af_random_engine_type rtype) {
  return entry([&] { engine_at(engine).set_algorithm(to_algorithm(rtype)); });
}

af_err af_random_engine_get_type(af_random_engine_type* rtype, af_random_engine engine) {
  return entry(rtype,
               [&] { return engine_types[static_cast<int>(engine_of(engine)->algorithm())]; });
}

af_err af_random_engine_set_seed(af_random_engine* engine, unsigned long long seed) {
  return entry([&] { engine_at(engine).set_seed(seed); });
}

af_err af_random_engine_get_seed(unsigned long long* seed, af_random_engine engine) {
  return entry(seed, [&] { return engine_of(engine)->seed(); });
}

af_err af_set_default_random_engine_type(af_random_engine_type rtype) {
  return entry([&] { default_engine().set_algorithm(to_algorithm(rtype)); });
}

af_err af_set_seed(unsigned long long seed) {
  return entry([&] { default_engine().set_seed(seed); });
}
af_err af_get_seed(unsigned long long* seed) {
  return entry(seed, [] { return default_engine().seed(); });
}

af_err af_random_uniform(af_array* out, unsigned ndims, const dim_t* dims, af_dtype type,
                         af_random_engine engine) {
  return entry(out, [&] { return draw(engine, Distribution::uniform, ndims, dims, type); });
}

af_err af_random_normal(af_array* out, unsigned ndims, const dim_t* dims, af_dtype type,
                        af_random_engine engine) {
  return entry(out, [&] { return draw(engine, Distribution::normal, ndims, dims, type); });
}

af_err af_randu(af_array* out, unsigned ndims, const dim_t* dims, af_dtype type) {
  return entry(out,
               [&] { return draw(default_handle(), Distribution::uniform, ndims, dims, type); });
}

af_err af_randn(af_array* out, unsigned ndims, const dim_t* dims, af_dtype type) {
  return entry(out,
               [&] { return draw(default_handle(), Distribution::normal, ndims, dims, type); });
}
