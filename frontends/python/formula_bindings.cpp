#include "formula_casters.h"

namespace opfuzz::python {

void bind_formulas(nb::module_& module) {
  nb::module_ formulas = module.def_submodule("formulas");
  const nb::exception<InvalidCase> invalid_case(formulas, "InvalidCase", module.attr("Error"));
  bind_values(formulas);
  bind_traced_operators(formulas);
}

}  // namespace opfuzz::python
