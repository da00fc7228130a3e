#include "backends/cuda/libraries.h"

namespace kiln::cuda {
namespace {

using Descriptor = std::shared_ptr<void>;

// What is kept with a matrix.
struct Memo {
  std::array<void*, 3> addresses;
  Descriptor matrix;
  // For the latest number of vectors.
  Index vectors = 0;
  std::optional<Workspace> room;
};

}  // namespace

bool Libraries::multiply(const SparseProduct& product) {
  const std::lock_guard lock(mutex_);
  const auto* cusparse = start<Cusparse>(sparse_);
  if (cusparse == nullptr || std::max(product.rows, product.columns) * product.vectors > INT32_MAX)
    return false;
  const int type = data_type(product.type);
  const auto describe = [&](const auto& create, const auto& destroy, auto... arguments) {
    void* descriptor = nullptr;
    call(create, &descriptor, arguments...);
    return Descriptor(descriptor, [&destroy](void* unused) { destroy(unused); });
  };
  const std::array<void*, 3> addresses = {product.offsets.pointer(), product.indices.pointer(),
                                          product.values.pointer()};
  auto* memo = static_cast<Memo*>(product.memo.get());
  // Arrays move when a memory manager is unset.
  if (memo == nullptr || memo->addresses != addresses) {
    product.memo.reset(new Memo{
        addresses, describe(cusparse->describe_csr, cusparse->destroy_csr, product.rows,
                            product.columns, product.entries, addresses[0], addresses[1],
                            addresses[2], Cusparse::index_s32, Cusparse::index_s32, 0, type)});
    memo = static_cast<Memo*>(product.memo.get());
  }
  const auto dense = [&](Index rows, Address address) {
    if (product.vectors == 1)
      return describe(cusparse->describe_vector, cusparse->destroy_vector, rows, address.pointer(),
                      type);
    return describe(cusparse->describe_matrix, cusparse->destroy_matrix, rows, product.vectors,
                    rows, address.pointer(), type, Cusparse::column_major);
  };
  const Descriptor in = dense(product.columns, product.in);
  const Descriptor out = dense(product.rows, product.out);
  const Factors factors(product.type);
  const auto run = [&](const auto& measure, const auto& multiply, int algorithm, auto... forms) {
    const auto step = [&](const auto& function, auto last) {
      call(function, sparse_, forms..., factors.one.data(), memo->matrix.get(), in.get(),
           factors.zero.data(), out.get(), type, algorithm, last);
    };
    if (memo->vectors != product.vectors) {
      size_t bytes = 0;
      step(measure, &bytes);
      memo->vectors = 0;
      memo->room.emplace(device_, std::max<Index>(bytes, 1), 1);
      memo->vectors = product.vectors;
    }
    step(multiply, memo->room->memory());
  };
  if (product.vectors == 1) {
    run(cusparse->vector_room, cusparse->times_vector, Cusparse::repeatable_algorithm, 0);
  } else {
    run(cusparse->matrix_room, cusparse->times_matrix, Cusparse::default_algorithm, 0, 0);
  }
  return true;
}

}  // namespace kiln::cuda
