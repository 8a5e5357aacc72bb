#pragma once

// Elements and attributes, as case files and manifests spell them.

#include <opfuzz/model/attribute.h>

#include "core/document.h"

namespace opfuzz {

/// The bits of a number, of "1.5", "inf" or "0x3e00", or of "0x3e00 = 1.5" if the two agree.
uint64_t parse_element(const Json& value, DType dtype);

Attribute read_attribute(const Field& field, const AttributeSpec& spec);
/// From a call's table of attributes, which may leave a bound open.
Attribute read_attribute(const Table& attributes, const AttributeSpec& spec, DType result_dtype);

}  // namespace opfuzz
