// Compiled once for each instruction set, as routines.cpp is, with KILN_PRODUCTS naming its table.
#include "backends/cpu/product_routines.h"

#include "backends/cpu/matrix_vector_loops.h"
#include "backends/cpu/product_loops.h"
#include "backends/cpu/softmax_loops.h"

namespace kiln::cpu {
namespace {

// Calls `visit` with a value of the type in which memory holds a factor.
template <class Visit>
auto with_factor_type(DType type, const Visit& visit) {
  switch (type) {
    case DType::f64: return visit(double{});
    case DType::f16: return visit(Half{});
    case DType::bf16: return visit(Bfloat{});
    case DType::f8e4m3: return visit(E4m3{});
    case DType::f8e5m2: return visit(E5m2{});
    case DType::s8: return visit(int8_t{});
    default: return visit(float{});
  }
}

template <class Source>
using Floating = std::conditional_t<sizeof(Source) == 8, double, float>;

MatrixVector matrix_vector(DType type, DType sums) {
  if (sums == DType::s32) return MatrixVectorLoops<int32_t, int8_t>::all();
  return with_factor_type(type, []<class Source>(Source) {
    return MatrixVectorLoops<Floating<Source>, Source>::all();
  });
}

MatrixProduct matrix_product(DType type) {
  return with_factor_type(type, []<class Source>(Source) {
    return ProductLoops<Floating<Source>>::template of<Source>();
  });
}

template <class From, class Function>
Conversion converting(Function /*stateless*/) {
  return [](void* to, const void* from, int64_t step, int64_t count) {
    auto* __restrict out = static_cast<decltype(Function()(From()))*>(to);
    for (int64_t at = 0; at < count; ++at)
      out[at] = Function()(static_cast<const From*>(from)[at * step]);
  };
}

Conversion narrowing(DType from, DType to) {
  const auto same = [](auto x) { return x; };
  if (from == to) return from == DType::f64 ? converting<double>(same) : converting<int32_t>(same);
  if (from == DType::f32 && to == DType::f16)
    return converting<float>([](float x) { return float_to_half(x); });
  if (from == DType::f32 && to == DType::bf16)
    return converting<float>([](float x) { return float_to_bfloat(x); });
  if (from == DType::s32 && to == DType::s8)
    return converting<int32_t>([](int32_t x) { return static_cast<int8_t>(x); });
  return nullptr;
}

SoftmaxLoops softmax(DType type) {
  return type == DType::f64 ? RunningSoftmax<double>::all() : RunningSoftmax<float>::all();
}

}  // namespace

const ProductRoutines KILN_PRODUCTS = {matrix_vector, matrix_product, narrowing, softmax};

}  // namespace kiln::cpu
