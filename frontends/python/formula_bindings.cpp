#include "bindings.h"

namespace opfuzz::python {

void bind_formulas(nb::module_& module) { module.def_submodule("formulas"); }

}  // namespace opfuzz::python
