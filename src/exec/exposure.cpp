#include "exec/exposure.h"

#include "base/error.h"
#include "exec/bounds.h"
#include "exec/queue.h"
#include "exec/tape.h"
#include "platform/settings.h"

namespace kiln {
namespace {

void set_exposed(Storage& storage, bool is_exposed) {
  storage.set_exposed(is_exposed);
  storage.indices = {};
  for (const NodeRef& leaf : leaves_of(storage)) leaf->is_exposed = is_exposed;
}

bool reads(const NodeRef& root, const Storage& storage) {
  const Walk walk(root);
  for (int position = 0; position < walk.size(); ++position) {
    if (walk[position].storage.get() == &storage) return true;
  }
  return false;
}

std::shared_ptr<Storage> foreign_storage(Device& device, DType type, Index count, void* memory,
                                         Ownership ownership) {
  const auto address = device.pool().has_addresses() ? std::bit_cast<uintptr_t>(memory) : 0;
  const int alignment =
      device.target().kind == TargetKind::gpu ? size_of(type) : size_of(real_type(type));
  if (address % alignment != 0)
    fail(Error::argument, "data is {}, but {} must lie at a multiple of {}", memory, type,
         alignment);
  auto storage = std::make_shared<Storage>(
      device, Block{memory, static_cast<size_t>(count * size_of(type))}, ownership);
  storage->allows_wide_access =
      address % widest_access == 0 && count % ir::max_load_width(type) == 0;
  return storage;
}

}  // namespace

void evaluate_readers(Device& device, const Storage& storage, const char* reason) {
  auto lock = lock_graph();
  flush_queue(device, lock);
  if (storage.is_exposed) return;
  const Epoch searched = current_epoch;
  Epoch since = searched;
  for (const NodeRef& leaf : leaves_of(storage)) since = std::min(since, leaf->read_since);
  std::vector<Array> readers;
  for (const NodeRef& node : held_lazy_nodes(device, since)) {
    if (reads(node, storage)) readers.emplace_back(node);
  }
  for (NodeRef& leaf : leaves_of(storage)) {
    if (leaf->borrows) readers.emplace_back(std::move(leaf));
  }
  lock.unlock();
  for (const Array& reader : readers) evaluate(reader, reason);
  lock.lock();
  for (const NodeRef& leaf : leaves_of(storage)) leaf->read_since = searched;
  lock.unlock();
  vacate_tapes(storage);
}

Layout expose(const Array& array) {
  require_untraced(array, "taking an address");
  require_unbatched(array, "taking an address");
  evaluate(array);
  Layout layout = layout_of(array);
  Storage& storage = *layout.storage;
  evaluate_readers(array.device(), storage, "it reads memory that the program is about to get");
  storage.buffer.reveal();
  array.device().submit_all();
  array.device().order().join();
  const auto lock = lock_graph();
  set_exposed(storage, true);
  return layout;
}

void conceal(Storage& storage) {
  const auto lock = lock_graph();
  if (!storage.is_foreign) set_exposed(storage, false);
}

void settle(const Array& result) {
  if (result.node()->is_exposed) evaluate(result, "it reads memory that the program can change");
  if (result.node()->owes_work && settings().is_synchronous)
    evaluate_owed_work(result.node(), "AF_SYNCHRONOUS_CALLS is set");
}

Array adopt(Device& device, DType type, const Shape& shape, void* memory) {
  check_fits(device, type, shape);
  return array_over(device, type, shape,
                    {foreign_storage(device, type, element_count(shape), memory, Ownership::taken),
                     0, dense_strides(shape)});
}

std::shared_ptr<Storage> borrow(Device& device, DType type, Index count, void* memory,
                                std::shared_ptr<void> owner) {
  check_fits(device, type, {count});
  std::shared_ptr<Storage> own = foreign_storage(device, type, count, memory, Ownership::borrowed);
  Storage* storage = own.get();
  // The deleter itself lives for as long as there are weak references.
  return {storage, [own = std::move(own), owner = std::move(owner)](Storage* /*same*/) mutable {
            own.reset();
            owner.reset();
          }};
}

}  // namespace kiln
