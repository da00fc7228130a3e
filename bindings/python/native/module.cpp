// kiln._core. Its names that kiln does not export trust their callers to have checked arguments.
#include "arguments.h"
#include "backends/cuda/context.h"
#include "base/interrupt.h"
#include "random.h"

using namespace kiln;
using namespace kiln::python;

NB_MODULE(_core, module) {
  // Dask's threads, and others' caches, hold arrays until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& error, void* /*payload*/) {
    try {
      std::rethrow_exception(error);
    } catch (const Failure& failure) {
      set_error(failure);
    }
  });
  set_interrupt_check(handle_signals);
  cuda::restore_contexts();
  to_python(DType::f32);
  module.attr("__version__") = KILN_VERSION;

  bind_devices(module);
  Slots slots;
  for (const auto add : {add_conversions, add_operators, add_subscripts, add_products}) add(slots);
  slots.push_back({0, nullptr});
  nb::class_<Variable> array(module, "Array", nb::is_weak_referenceable(), nb::is_final(),
                             nb::pooled(), nb::type_slots(slots.data()));
  array_type = array;
  bind_array(module, array);
  bind_elementwise(module);
  bind_ufunc(module);
  bind_indexing(module);
  bind_arrangement(module);
  bind_views(module, array);
  bind_reductions(module);
  bind_products(module);
  bind_factorisations(module);
  bind_signals(module);
  bind_random(module);
  bind_exchange(module);
  bind_files(module);
  bind_transforms(module);
  bind_profiles(module);
  bind_streams(module);
}
