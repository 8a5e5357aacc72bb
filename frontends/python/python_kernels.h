#pragma once

#include "bindings.h"
#include "execution/kernel_library.h"

namespace opfuzz::python {

/// The kernels of a Plugin of _plugin.py, which must outlive the library. Making it takes the GIL,
/// and running a kernel takes it itself.
KernelLibrary library_of(nb::handle plugin);

}  // namespace opfuzz::python
