// kiln._core. Its names that kiln does not export trust their callers to have checked arguments.
#include "arguments.h"
#include "backends/cuda/context.h"
#include "base/interrupt.h"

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
  nb::class_<Variable> array(module, "Array", nb::is_weak_referenceable(), nb::is_final(),
                             "An array on one device, whose elements are computed when needed.");
  bind_array(array);
  bind_elementwise(module, array);
  bind_indexing(module, array);
  bind_arrangement(module);
  bind_views(module);
  bind_reductions(module);
  bind_products(module, array);
  bind_factorisations(module);
  bind_signals(module);
  bind_exchange(module);
  bind_gradients(module);
}
