#include "backends/cuda/libraries.h"

namespace kiln::cuda {
namespace {

using Descriptor = std::shared_ptr<void>;

struct Operand {
  void* descriptor;
  void* elements;
};

// It counts in 32 bits, and a program's own memory may be less aligned than it needs.
bool suits_cudnn(const Correlation::Part& part) {
  constexpr size_t alignment = 16;
  return element_count(part.shape) <= INT32_MAX &&
         reinterpret_cast<uintptr_t>(part.address.pointer()) % alignment == 0;
}

// Its kernels find places in the padded signal in 32 bits too.
bool has_short_reach(const Correlation& work) {
  constexpr Index longest = 1 << 15;
  const auto& [strides, paddings, dilations] = work.windows;
  return std::max({strides[0], strides[1], paddings[0], paddings[1], dilations[0], dilations[1]}) <
         longest;
}

// It may want a copy of each array in another order.
size_t most_room(const Correlation& work) {
  const Index elements = element_count(work.signal.shape) + element_count(work.filter.shape) +
                         element_count(work.output.shape);
  return (256 << 20) + 2 * elements * size_of(work.type);
}

int math_for(DType type, bool allows_tf32) {
  if (is_narrow_float(type)) return Cudnn::tensor_math;
  return type == DType::f32 && !allows_tf32 ? Cudnn::unrounded_math : Cudnn::default_math;
}

std::vector<int> algorithms_for(Correlation::Kind kind) {
  if (kind == Correlation::forward) return {Cudnn::forward_by_table, Cudnn::forward_without_room};
  return {Cudnn::repeatable_gradient};
}

}  // namespace

const Cudnn* Libraries::network_library() const {
  static const auto* const cudnn = [&]() -> const Cudnn* {
    // cuDNN asks for cuBLAS by name, and aborts if it is not found.
    if (open<Cublas>() == nullptr) return nullptr;
    try {
      return open_cudnn(toolkit_, folders_beside(compiler_path_));
    } catch (const Failure& failure) {
      note_slow_path("NN convolutions on CUDA", failure.what());
      return nullptr;
    }
  }();
  return cudnn;
}

bool Libraries::correlate(const Correlation& work) {
  if (!suits_cudnn(work.signal) || !suits_cudnn(work.filter) || !suits_cudnn(work.output) ||
      !has_short_reach(work) || size_of(work.type) == 1) {
    return false;
  }
  const Cudnn* cudnn = network_library();
  if (cudnn == nullptr) return false;
  const std::lock_guard lock(mutex_);
  start(*cudnn, network_);

  const auto describe = [&](const auto& create, const auto& destroy, const auto& set,
                            auto... arguments) {
    void* made = nullptr;
    call(create, &made);
    Descriptor descriptor(made, [&destroy](void* unused) { destroy(unused); });
    call(set, made, arguments...);
    return descriptor;
  };
  // It is row-major, so it lists the axes backwards.
  const int type = Cudnn::data_type(work.type);
  const auto tensor = [&](const Shape& shape) {
    return describe(cudnn->create_tensor, cudnn->destroy_tensor, cudnn->set_tensor,
                    Cudnn::channels_before_rows, type, shape[3], shape[2], shape[1], shape[0]);
  };
  const Shape& taps = work.filter.shape;
  const std::array descriptors = {
      tensor(work.signal.shape),
      describe(cudnn->create_filter, cudnn->destroy_filter, cudnn->set_filter, type,
               Cudnn::channels_before_rows, taps[3], taps[2], taps[1], taps[0]),
      tensor(work.output.shape)};
  const auto& [strides, paddings, dilations] = work.windows;
  const Descriptor convolution =
      describe(cudnn->create_convolution, cudnn->destroy_convolution, cudnn->set_convolution,
               paddings[1], paddings[0], strides[1], strides[0], dilations[1], dilations[0],
               Cudnn::cross_correlation, Cudnn::data_type(widened(work.type)));
  call(cudnn->set_math, convolution.get(), math_for(work.type, device_.allows_tf32));

  const Operand signal = {descriptors[0].get(), work.signal.address.pointer()};
  const Operand filter = {descriptors[1].get(), work.filter.address.pointer()};
  const Operand output = {descriptors[2].get(), work.output.address.pointer()};
  const auto [first, second, result] = std::array{
      std::array{signal, filter, output}, std::array{filter, output, signal},
      std::array{signal, output, filter}}.at(work.kind);
  const Factors factors(work.type);
  for (const int algorithm : algorithms_for(work.kind)) {
    size_t bytes = 0;
    if (cudnn->measure.at(work.kind)(network_, first.descriptor, second.descriptor,
                                     convolution.get(), result.descriptor, algorithm,
                                     &bytes) != 0 ||
        bytes > most_room(work)) {
      continue;
    }
    const Workspace room(device_, std::max<Index>(bytes, 1), 1);
    const Cudnn::Run& run = cudnn->run.at(work.kind);
    const int status =
        run(network_, factors.one.data(), first.descriptor, first.elements, second.descriptor,
            second.elements, convolution.get(), algorithm, room.memory(), bytes,
            factors.zero.data(), result.descriptor, result.elements);
    if (status == 0) return true;
    if (!Cudnn::is_unsupported(status))
      fail(Error::driver, "{} gave status {} on {}", run.name(), status, device_);
  }
  return false;
}

}  // namespace kiln::cuda
