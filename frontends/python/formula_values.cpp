#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <opfuzz/core/value_movement.h>
#include <opfuzz/core/value_reductions.h>
#include <opfuzz/model/operator.h>
#include <opfuzz/operators/building_blocks.h>

#include "formula_casters.h"

namespace opfuzz::python {
namespace {

using namespace nb::literals;
using Unary = Value (*)(const Value&);
using Binary = Value (*)(const Value&, const Value&);
using Reduction = Value (*)(const Value&, const Dims&);
template <class Step>
using Named = std::initializer_list<std::pair<const char*, Step>>;

Attribute read_attribute(const AttributeSpec& spec, nb::handle given) {
  if (spec.kind == AttributeKind::text) return {.text = nb::cast<std::string>(given)};
  if (is_real(spec.kind)) return {.real = nb::cast<double>(given)};
  if (is_list(spec.kind)) return {.ints = nb::cast<Dims>(given)};
  return {.ints = {nb::cast<int64_t>(nb::int_(given))}};
}

/// While it lives, a formula is recorded as under `intermediates = "stored"`.
class StoringIntermediates {
 public:
  explicit StoringIntermediates(Formula& formula)
      : formula_(formula), declared_(formula.numerics), storing_(*declared_) {
    storing_.stored_intermediates = true;
    formula.numerics = &storing_;
  }
  StoringIntermediates(const StoringIntermediates&) = delete;
  StoringIntermediates& operator=(const StoringIntermediates&) = delete;
  ~StoringIntermediates() { formula_.numerics = declared_; }

 private:
  Formula& formula_;
  const Numerics* declared_;
  Numerics storing_;
};

Value apply_operator(std::string_view name, DType dtype,
                     const std::vector<std::optional<Value>>& given, const nb::dict& keywords,
                     bool unfused) {
  const Operator& op = built_in_operator(name);
  std::vector<Value> inputs;
  inputs.reserve(given.size());
  for (const std::optional<Value>& input : given) inputs.push_back(input.value_or(Value()));
  std::vector<Attribute> attributes;
  attributes.reserve(op.signature.attributes.size());
  for (const AttributeSpec& spec : op.signature.attributes) {
    if (!is_bound(spec.kind))
      attributes.push_back(read_attribute(spec, keywords[spec.name.c_str()]));
  }
  std::optional<StoringIntermediates> storing;
  if (unfused) storing.emplace(inputs.at(0).formula());
  return op.apply(inputs, std::move(attributes), dtype).at(0);
}

/// `sum` keeps products exact where their type holds them, so that exact rows show a missing term,
/// but does not look behind a store. A store leaves alone what its own type holds.
const Value& with_exact_stored_terms(const Value& terms) {
  std::vector<Node>& nodes = terms.formula().nodes;
  const auto behind_store = [&](int id) -> Node& {
    return nodes[nodes[id].step == Step::stored_as ? nodes[id].operands[0] : id];
  };
  Node& term = behind_store(terms.node());
  if (&term == &nodes[terms.node()] || (term.step != Step::square && term.step != Step::multiply))
    return terms;
  term.keeps_exact = true;
  for_each_operand(term, [&](size_t, int id) {
    Node& factor = behind_store(id);
    factor.keeps_exact |= factor.step == Step::add || factor.step == Step::subtract;
  });
  return terms;
}

/// `whole`, after `part` is written through a view of it.
Value overwritten(const Value& whole, const Value& part, const Strides& strides, int64_t offset) {
  std::vector<int64_t> sources(whole.size(), -1);
  for (int64_t position = 0; const Index& index : indices(part.shape())) {
    int64_t& source = sources.at(offset + offset_of(index, strides));
    require(source < 0, "two elements are written to one place");
    source = position++;
  }
  const auto source_of = [&](int64_t i) { return sources[i]; };
  const Shape flat{whole.size()};
  return reshape(
      take(reshape(part, {part.size()}), 0, whole.size(), source_of, reshape(whole, flat)),
      whole.shape());
}

/// `sources` holds an i64 for each coordinate.
Value take_listed(const Value& x, int64_t axis, const nb::bytes& sources,
                  const std::optional<Value>& background) {
  const auto source_of = [&](int64_t i) {
    int64_t source = 0;
    std::memcpy(&source, sources.c_str() + i * sizeof source, sizeof source);
    return source;
  };
  return take(x, axis, static_cast<int64_t>(sources.size() / sizeof(int64_t)), source_of,
              background.value_or(Value()));
}

void bind_value(nb::module_& module) {
  nb::class_<Value>(module, "Value")
      .def(nb::init_implicit<int64_t>())
      .def(nb::init_implicit<double>())
      .def_prop_ro("shape", [](const Value& x) {
    return x.shape(); })
      .def_prop_ro("has_scale", [](const Value& x) {
    return x.scale_node() >= 0; })
      .def("__neg__", [](const Value& x) {
    return -x; })
      .def("__add__", Binary{operator+})
      .def("__sub__", Binary{operator-})
      .def("__mul__", Binary{operator*})
      .def("__truediv__", Binary{operator/ })
      .def("__lt__", Binary{operator<})
      .def("__gt__", Binary{operator>})
      .def("__radd__", [](const Value& b, const Value& a) {
    return a + b; })
      .def("__rsub__", [](const Value& b, const Value& a) {
    return a - b; })
      .def("__rmul__", [](const Value& b, const Value& a) {
    return a * b; })
      .def("__rtruediv__", [](const Value& b, const Value& a) {
    return a / b; });
}

void bind_elementwise(nb::module_& module) {
  for (const auto& [name, step] : Named<Unary>{{"square", square},
                                               {"reciprocal", reciprocal},
                                               {"abs", abs},
                                               {"floor", floor},
                                               {"ceil", ceil},
                                               {"trunc", trunc},
                                               {"round", round},
                                               {"sqrt", sqrt},
                                               {"rsqrt", rsqrt},
                                               {"exp", exp},
                                               {"expm1", expm1},
                                               {"log", log},
                                               {"log1p", log1p},
                                               {"sin", sin},
                                               {"cos", cos},
                                               {"tanh", tanh},
                                               {"erf", erf},
                                               {"tan", tan},
                                               {"asin", asin},
                                               {"acos", acos},
                                               {"atan", atan},
                                               {"sinh", sinh},
                                               {"cosh", cosh},
                                               {"asinh", asinh},
                                               {"acosh", acosh},
                                               {"atanh", atanh},
                                               {"log2", log2},
                                               {"log10", log10},
                                               {"exp2", exp2},
                                               {"erfc", erfc},
                                               {"is_nan", is_nan},
                                               {"limit", limit},
                                               {"detached", detached},
                                               {"may_be_skipped", may_be_skipped},
                                               {"unspecified", unspecified},
                                               {"scale_of", scale_of}})
    module.def(name, step);
  for (const auto& [name, step] : Named<Binary>{{"lone_quotient", lone_quotient},
                                                {"minimum", minimum},
                                                {"maximum", maximum},
                                                {"quotient", quotient},
                                                {"shift_left", shift_left},
                                                {"shift_right", shift_right},
                                                {"pow", pow},
                                                {"atan2", atan2},
                                                {"fmod", fmod},
                                                {"any_of", any_of},
                                                {"unless_overflow", unless_overflow},
                                                {"with_scale", with_scale}})
    module.def(name, step);
  module.def("product", product);
  module.def("select", static_cast<Value (*)(const Value&, const Value&, const Value&)>(select));
  module.def("cast", [](DType dtype, const Value& x) { return cast(dtype, x); });
  module.def("may_be_stored", may_be_stored);
  module.def("allow",
             [](const Value& x, int64_t roundings) { return allow(x, {.roundings = roundings}); });
}

void bind_along_axes(nb::module_& module) {
  for (const auto& [name, step] : Named<Reduction>{{"max", max},
                                                   {"min", min},
                                                   {"squeeze", squeeze},
                                                   {"reshape", reshape},
                                                   {"transpose", transpose},
                                                   {"broadcast_to", broadcast_to}})
    module.def(name, step);
  module.def("sum", [](const Value& x, const Dims& axes) {
    return sum(with_exact_stored_terms(x), axes);
  });
  module.def("mean", [](const Value& x, const Dims& axes) {
    return mean(with_exact_stored_terms(x), axes);
  });
  module.def("argmax", argmax);
  module.def("cumsum", cumsum);
  module.def("strided", strided);
  module.def("pad", pad);
  module.def("take", take_listed, "x"_a, "axis"_a, "sources"_a, "background"_a = nb::none());
  module.def("concat",
             [](const std::vector<Value>& parts, int64_t axis) { return concat(parts, axis); });
  module.def("overwritten", overwritten);
  module.def("standardized", standardized);
}

}  // namespace

void bind_values(nb::module_& module) {
  bind_value(module);
  bind_elementwise(module);
  bind_along_axes(module);
  module.def("apply", apply_operator);
}

}  // namespace opfuzz::python
