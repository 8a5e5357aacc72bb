#include <opfuzz/core/error.h>

#include "bindings.h"

NB_MODULE(_core, module) {
  using namespace opfuzz::python;
  const nb::exception<opfuzz::Error> error(module, "Error");
  bind_formulas(module);
}
