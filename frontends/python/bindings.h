#pragma once

// The parts of the module `opfuzz._core`. Its types are stated in opfuzz/_core/.

#include <nanobind/nanobind.h>

namespace opfuzz::python {

namespace nb = nanobind;

/// Running the command, and serving it as a worker.
void bind_runs(nb::module_& module);
/// What Python may ask for while a kernel runs.
void bind_calls(nb::module_& module);
/// The submodule `formulas`, into which references are traced.
void bind_formulas(nb::module_& module);

}  // namespace opfuzz::python
