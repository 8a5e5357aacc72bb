#pragma once

// The parts of the module `opfuzz._core`. Its types are stated in opfuzz/_core.pyi.

#include <nanobind/nanobind.h>

namespace opfuzz::python {

namespace nb = nanobind;

/// The submodule `formulas`, into which references are traced.
void bind_formulas(nb::module_& module);

}  // namespace opfuzz::python
