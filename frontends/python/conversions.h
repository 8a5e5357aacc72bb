#pragma once

#include <opfuzz/model/signature.h>

#include "bindings.h"

namespace opfuzz::python {

inline nb::object tuple_of(const Dims& numbers) {
  nb::object tuple = nb::steal(PyTuple_New(numbers.rank()));
  for (int i = 0; i < numbers.rank(); ++i)
    PyTuple_SET_ITEM(tuple.ptr(), i, PyLong_FromLongLong(numbers[i]));
  return tuple;
}

/// It does not own the bytes.
inline nb::object memoryview_of(std::span<std::byte> bytes) {
  return nb::steal(PyMemoryView_FromMemory(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes),
                                           PyBUF_WRITE));
}

/// In the signature's order, as bools, ints, tuples, floats and strings.
inline nb::list attributes_of(const Signature& signature, const Call& call) {
  nb::list values;
  for (size_t i = 0; i < call.attributes.size(); ++i) {
    const AttributeKind kind = signature.attributes[i].kind;
    const Attribute& value = call.attributes[i];
    if (kind == AttributeKind::text) {
      values.append(nb::str(value.text.c_str()));
    } else if (is_real(kind)) {
      values.append(value.real);
    } else if (is_list(kind)) {
      values.append(tuple_of(value.ints));
    } else if (kind == AttributeKind::flag) {
      values.append(value.ints[0] != 0);
    } else {
      values.append(value.ints[0]);
    }
  }
  return values;
}

}  // namespace opfuzz::python
