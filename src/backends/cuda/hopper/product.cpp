#include "backends/cuda/hopper/product.h"

#include "backends/cuda/hopper/source.h"
#include "base/text.h"

namespace kiln::cuda::hopper {
namespace {

constexpr int threads = 5 * 128;
constexpr int box_side = 64;
constexpr int room_for_barriers = 256;

}  // namespace

std::string product_opening(const ir::Kernel& kernel, const std::string& parameters) {
  const ir::Product& product = *kernel.product;
  const ir::Memory& tile = kernel.memories[product.memory];
  const auto [lhs_along_depth, rhs_along_depth] = product.lies_along_depth;
  const int stages = (shared_bytes - room_for_barriers - tile.length * size_of(tile.type)) /
                     ((product.rows + product.columns) * TensorBox::row_bytes);
  const auto extents = [&](int factor) {
    const size_t first =
        kernel.parameters.size() - size_t{ir::Product::parameters_per_factor} * (2 - factor) + 2;
    return text("{{(int)p{}, (int)p{}, (int)p{}, (int)p{}}}", first, first + 1, first + 2,
                first + 3);
  };
  const auto multiplication = [&](const char* name, int rows) {
    const auto& along = product.lies_along_depth;
    return function_for(name, {product.type, rows, false, along[1], along[0]});
  };
  return primitives_text +
         text(R"(
typedef {} Total;
typedef {} Element;
constexpr bool is_bfloat = {}, lhs_along_depth = {}, rhs_along_depth = {};
constexpr int factor_bytes = {}, tile_rows = {}, pitch = {}, stages = {}, shared_bytes = {};
)",
              is_floating(product.type) ? "f32" : "u32", tile.type, int{tile.type == DType::bf16},
              int{lhs_along_depth}, int{rhs_along_depth}, size_of(product.type), product.rows,
              product.pitch, stages, shared_bytes) +
         multiplication("multiply", 128) +
         multiplication("multiply_rest", std::max(product.rows - 128, box_side)) + product_text +
         text(R"(
extern "C" __global__ void __cluster_dims__(2, 1, 1) __launch_bounds__({}, 1) kiln_{}(
    {}, const __grid_constant__ TensorMap lhs, const __grid_constant__ TensorMap rhs) {{
  multiply_in_tiles({{lhs, {}}}, {{rhs, {}}}, [=](int group, const Element* m{}) {{
)",
              threads, kernel.name, parameters, extents(0), extents(1), product.memory);
}

Signature product_signature(const ir::Kernel& kernel, int processors) {
  const TensorBox box = {size_of(kernel.product->type), box_side};
  return {.symbol = "kiln_" + kernel.name,
          .threads = threads,
          .shared_bytes = shared_bytes,
          .groups = processors / 2 * 2,
          .tensors = {box, box}};
}

}  // namespace kiln::cuda::hopper
