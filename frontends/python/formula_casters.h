#pragma once

// What the files that bind `opfuzz._core.formulas` share, and how shapes and types cross: a shape
// is a tuple, and a type its name.

#include <nanobind/stl/string_view.h>
#include <opfuzz/core/value.h>

#include "conversions.h"

namespace opfuzz::python {

/// `Value` and its steps.
void bind_values(nb::module_& module);
/// `Recording`, and the operators that a Python function records.
void bind_traced_operators(nb::module_& module);

}  // namespace opfuzz::python

// NOLINTBEGIN(readability-identifier-naming): nanobind's macro names the members.
template <>
struct nanobind::detail::type_caster<opfuzz::Dims> {
  NB_TYPE_CASTER(opfuzz::Dims, const_name("collections.abc.Sequence[int]"))

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    PyObject* items = source.ptr();
    if (!PyTuple_Check(items) && !PyList_Check(items)) return false;
    const Py_ssize_t count = PySequence_Fast_GET_SIZE(items);
    if (count > opfuzz::Dims::kCapacity) return false;
    std::array<int64_t, opfuzz::Dims::kCapacity> entries{};
    for (Py_ssize_t i = 0; i < count; ++i) {
      if (!try_cast(handle(PySequence_Fast_GET_ITEM(items, i)), entries[i])) return false;
    }
    value = std::span<const int64_t>(entries.data(), count);
    return true;
  }

  static handle from_cpp(const opfuzz::Dims& dims, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return opfuzz::python::tuple_of(dims).release();
  }
};

template <>
struct nanobind::detail::type_caster<opfuzz::DType> {
  NB_TYPE_CASTER(opfuzz::DType, const_name("str"))

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    if (!isinstance<str>(source)) return false;
    const auto found = opfuzz::find_dtype(borrow<str>(source).c_str());
    value = found.value_or(opfuzz::DType::f32);
    return found.has_value();
  }

  static handle from_cpp(opfuzz::DType dtype, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    const std::string_view name = name_of(dtype);
    return PyUnicode_FromStringAndSize(name.data(), std::ssize(name));
  }
};
// NOLINTEND(readability-identifier-naming)
