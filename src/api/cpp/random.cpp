#include <utility>

#include "api/cpp/calls.h"

namespace af {

using namespace calls;

randomEngine::randomEngine(randomEngineType typeIn, unsigned long long seedIn)
    : engine(fetch(af_create_random_engine, typeIn, seedIn)) {}
randomEngine::randomEngine(const randomEngine& other)
    : engine(fetch(af_retain_random_engine, other.engine)) {}
randomEngine::randomEngine(af_random_engine engine) : engine(engine) {}

randomEngine::~randomEngine() {
  if (engine != nullptr) af_release_random_engine(engine);
}

randomEngine& randomEngine::operator=(const randomEngine& other) {
  randomEngine copy(other);
  std::swap(engine, copy.engine);
  return *this;
}

void randomEngine::setType(randomEngineType type) {
  call(af_random_engine_set_type, &engine, type);
}
randomEngineType randomEngine::getType() { return fetch(af_random_engine_get_type, engine); }
void randomEngine::setSeed(unsigned long long seed) {
  call(af_random_engine_set_seed, &engine, seed);
}
unsigned long long randomEngine::getSeed() const {
  return fetch(af_random_engine_get_seed, engine);
}
af_random_engine randomEngine::get() const { return engine; }

array randu(const dim4& dims, dtype ty, randomEngine& r) {
  return make(af_random_uniform, AF_MAX_DIMS, dims.get(), ty, r.get());
}
array randu(const dim4& dims, dtype ty) { return make(af_randu, AF_MAX_DIMS, dims.get(), ty); }
array randu(dim_t d0, dtype ty) { return randu(dim4(d0), ty); }
array randu(dim_t d0, dim_t d1, dtype ty) { return randu(dim4(d0, d1), ty); }
array randu(dim_t d0, dim_t d1, dim_t d2, dtype ty) { return randu(dim4(d0, d1, d2), ty); }
array randu(dim_t d0, dim_t d1, dim_t d2, dim_t d3, dtype ty) {
  return randu(dim4(d0, d1, d2, d3), ty);
}

array randn(const dim4& dims, dtype ty, randomEngine& r) {
  return make(af_random_normal, AF_MAX_DIMS, dims.get(), ty, r.get());
}
array randn(const dim4& dims, dtype ty) { return make(af_randn, AF_MAX_DIMS, dims.get(), ty); }
array randn(dim_t d0, dtype ty) { return randn(dim4(d0), ty); }
array randn(dim_t d0, dim_t d1, dtype ty) { return randn(dim4(d0, d1), ty); }
array randn(dim_t d0, dim_t d1, dim_t d2, dtype ty) { return randn(dim4(d0, d1, d2), ty); }
array randn(dim_t d0, dim_t d1, dim_t d2, dim_t d3, dtype ty) {
  return randn(dim4(d0, d1, d2, d3), ty);
}

void setSeed(unsigned long long seed) { call(af_set_seed, seed); }
unsigned long long getSeed() { return fetch(af_get_seed); }
void setDefaultRandomEngineType(randomEngineType rtype) {
  call(af_set_default_random_engine_type, rtype);
}
randomEngine getDefaultRandomEngine() {
  return fetch(af_retain_random_engine, fetch(af_get_default_random_engine));
}

}  // namespace af
