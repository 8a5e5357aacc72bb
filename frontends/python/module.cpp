#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <opfuzz/model/operator.h>

#include "bindings.h"

namespace opfuzz::python {
namespace {

nb::tuple signature_of(std::string_view name) {
  const Operator& op = find_operator(name);
  const auto described = [](const std::vector<OperandSpec>& operands) {
    nb::list list;
    for (const auto& [text, terms] : operands)
      list.append(nb::make_tuple(text.name, text.optional, text.variadic, text.has_gradient()));
    return list;
  };
  return nb::make_tuple(op.name, described(op.signature.inputs), described(op.signature.outputs),
                        op.signature.attribute_names());
}

}  // namespace
}  // namespace opfuzz::python

NB_MODULE(_core, module) {
  using namespace opfuzz::python;
  const nb::exception<opfuzz::Error> error(module, "Error");
  error.attr("__module__") = "opfuzz";
  module.def("signature", signature_of);
  bind_runs(module);
  bind_calls(module);
  bind_formulas(module);
}
