#pragma once

#include "bindings.h"
#include "model/manifest.h"
#include "properties/findings/finding.h"

namespace opfuzz::python {

/// Has the plugin write the finding's standalone script, and saves that beside the case.
void add_script(nb::handle plugin, const Manifest& manifest, Finding& finding);

}  // namespace opfuzz::python
