#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <opfuzz/operators/define.h>

#include <algorithm>
#include <list>
#include <utility>

#include "formula_casters.h"

namespace opfuzz::python {
namespace {

/// An input whose values pick among `extent` things.
struct IndexUse {
  size_t input;
  int64_t extent;
  std::optional<int64_t> ignored;  ///< A further value, which picks nothing.
};

/// What a Python function sees of the formula that it records. Its values die with that call.
struct Recording {
  Formula* formula;
  std::vector<IndexUse> index_uses{};
};

bool has_values(const Operand& input) { return input.values.size() == input.size(); }

/// In elements, of which one stands for several products of a contraction.
int64_t largest_step(const Formula& formula) {
  constexpr int64_t kProductsPerElement = 8;
  int64_t largest = 0;
  for (const Node& node : formula.nodes) {
    const int64_t products = node.step == Step::contract ? node.length : 0;
    largest = std::max(largest, node.size * (1 + products / kProductsPerElement));
  }
  return largest;
}

/// The generator sizes a case by its operands, but a step may be as large as the square of one.
void require_affordable(const Formula& formula, int64_t known_step) {
  constexpr int64_t kMostGrowth = 16;
  int64_t largest = 0;
  for (const Operand& input : formula.call->inputs) largest = std::max(largest, input.size());
  require(largest_step(formula) <= std::max({known_step, int64_t{1} << 20, kMostGrowth * largest}),
          "a step of the reference is too large beside its inputs");
}

std::vector<IndexUse> call_python(nb::handle record, Formula& formula) {
  try {
    const nb::object recording = nb::cast(Recording{&formula});
    record(recording);
    return nb::cast<Recording&>(recording).index_uses;
  } catch (const nb::python_error& error) {
    const std::string message = nb::str(error.value()).c_str();
    if (error.matches(nb::module_::import_("opfuzz._core.formulas").attr("InvalidCase")))
      throw InvalidCase(message);
    throw Error(message.empty() ? error.what() : message);
  }
}

/// Remembers the latest formulas, since tracing one takes long. The GIL guards it.
class Tracer {
 public:
  using Function = std::function<std::vector<IndexUse>(Formula&)>;
  explicit Tracer(Function trace) : trace_(std::move(trace)) {}

  std::vector<IndexUse> record(Formula& formula) {
    const nb::gil_scoped_acquire gil;
    // The rules of stated gradients point into one formula, and so cannot be copied to another.
    if (formula.keeps_gradients) return trace_(formula);
    const auto found =
        std::ranges::find_if(traces_, [&](const Trace& trace) { return trace.serves(formula); });
    if (found == traces_.end()) return trace_and_remember(formula);
    traces_.splice(traces_.begin(), traces_, found);
    const Call* call = formula.call;
    const Numerics* numerics = formula.numerics;
    formula = found->formula;
    formula.call = call;
    formula.numerics = numerics;
    return found->index_uses;
  }

 private:
  static constexpr size_t kMostTraces = 64;
  static constexpr size_t kMostBytes = size_t{64} << 20;

  struct Trace {
    std::vector<Operand> inputs;  ///< Without values.
    Numerics numerics;
    Formula formula;
    std::vector<IndexUse> index_uses;

    bool serves(const Formula& wanted) const {
      const auto are_alike = [](const Operand& a, const Operand& b) {
        return a.present == b.present && a.dtype == b.dtype && a.shape == b.shape;
      };
      // A backward pass's further inputs follow from those before them.
      return formula.result_dtype == wanted.result_dtype &&
             inputs.size() == wanted.call->inputs.size() &&
             std::ranges::equal(std::span(inputs).first(formula.own_inputs),
                                std::span(wanted.call->inputs).first(formula.own_inputs),
                                are_alike) &&
             numerics == *wanted.numerics;
    }
    size_t bytes() const {
      size_t total = formula.pieces.size() * sizeof(Piece);
      for (const Elements& values : formula.known) total += values.size_bytes();
      return total;
    }
  };

  std::vector<IndexUse> trace_and_remember(Formula& formula) {
    Trace trace{.numerics = *formula.numerics, .index_uses = trace_(formula)};
    if (formula.reads_values) return trace.index_uses;
    trace.formula = formula;
    for (const Operand& input : formula.call->inputs)
      trace.inputs.push_back(
          {.dtype = input.dtype, .present = input.present, .shape = input.shape});
    traces_.push_front(std::move(trace));
    size_t bytes = 0;
    for (const Trace& kept : traces_) bytes += kept.bytes();
    for (; traces_.size() > 1 && (traces_.size() > kMostTraces || bytes > kMostBytes);
         traces_.pop_back())
      bytes -= traces_.back().bytes();
    return traces_.front().index_uses;
  }

  Function trace_;
  std::list<Trace> traces_;  ///< The latest first.
};

void draw_indices(Choices& choices, const IndexUse& use, Elements& indices) {
  const int ignored_percent = use.ignored ? choices.pick({0, 0, 10, 50}) : 0;
  Choices bulk(choices.bits(4));
  for (int64_t i = 0; i < indices.size(); ++i) {
    const int64_t index =
        bulk.percent(15) ? bulk.pick<int64_t>({0, use.extent - 1}) : bulk.below(use.extent);
    indices.set(i, bulk.percent(ignored_percent) ? use.ignored.value_or(index) : index);
  }
}

/// The reference may add to an index before it uses it, so the range narrows until it fits.
void bring_indices_in_range(Tracer& tracer, Choices& choices, Call& call) {
  Formula formula;
  const auto record = [&] {
    formula.reset(call, call.outputs[0].dtype);
    return tracer.record(formula);
  };
  // As while shapes are drawn, so that the tracer takes zeros for them.
  std::vector<Elements> drawn;
  for (Operand& input : call.inputs) drawn.push_back(std::move(input.values));
  std::vector<IndexUse> uses = record();
  for (size_t i = 0; i < drawn.size(); ++i) call.inputs[i].values = std::move(drawn[i]);
  for (bool can_narrow = true; can_narrow;) {
    can_narrow = false;
    for (IndexUse& use : uses) {
      draw_indices(choices, use, call.inputs[use.input].values);
      can_narrow |= use.extent > 1 || use.ignored;
      use = {use.input, (use.extent + 1) / 2, std::nullopt};
    }
    try {
      record();
      return;
    } catch (const InvalidCase&) {
      if (!can_narrow) throw;
    }
  }
}

Operator traced_backward(const Operator& forward) {
  Operator op = backward_of(forward);
  const auto tracer = std::make_shared<Tracer>([record = op.record](Formula& formula) {
    // Autograd stores the result of each of its steps, as the reference does.
    Numerics eager = *formula.numerics;
    eager.stored_intermediates |= size_of(formula.result_dtype) < 4;
    const std::unique_ptr<const Numerics, std::function<void(const Numerics*)>> restore(
        std::exchange(formula.numerics, &eager),
        [&](const Numerics* declared) { formula.numerics = declared; });
    record(formula);
    return std::vector<IndexUse>();
  });
  op.record = [tracer](Formula& formula) { tracer->record(formula); };
  return op;
}

void make_traced(OwnedOperator* place, std::string_view name, std::string_view signature,
                 nb::handle record, const std::vector<std::pair<double, double>>& hints,
                 bool has_indices, int64_t known_step) {
  // Whoever owns the operator keeps `record` alive. A strong reference would hide a cycle from
  // Python's collector.
  const auto tracer = std::make_shared<Tracer>([record, known_step](Formula& formula) {
    std::vector<IndexUse> uses = call_python(record, formula);
    require_affordable(formula, known_step);
    return uses;
  });
  new (place) OwnedOperator(name, signature, [&](Operator& op) {
    op.summary = "Traced from Python";
    op.types = kAllTypes;
    for (size_t i = 0; i < op.hints.size(); ++i)
      op.hints[i] = {hints.at(i).first, hints.at(i).second};
    op.record = [tracer](Formula& formula) { tracer->record(formula); };
    op.differentiate = traced_backward;
    if (!has_indices) return;
    op.adjust_values = [tracer](Choices& choices, Call& call) {
      bring_indices_in_range(*tracer, choices, call);
    };
  });
}

/// Calls `record` outside any run, for inputs of these types and shapes.
void rehearse(nb::handle record, const std::vector<std::optional<std::pair<DType, Shape>>>& inputs,
              DType result_dtype) {
  Call call;
  for (const auto& input : inputs) {
    if (input) checked_size(input->second);
    call.inputs.push_back(input ? dense_operand(input->first, input->second)
                                : Operand{.present = false});
  }
  Formula formula;
  formula.reset(call, result_dtype);
  record(Recording{&formula});
}

nb::tuple operands_of(std::string_view text) {
  const Signature signature(text);
  const auto described = [](const std::vector<OperandSpec>& operands) {
    nb::list list;
    for (const OperandSpec& spec : operands) {
      const OperandText& operand = spec.text;
      list.append(nb::make_tuple(operand.name, operand.fixed_type, operand.role == TypeRole::result,
                                 operand.variadic));
    }
    return list;
  };
  return nb::make_tuple(described(signature.inputs), described(signature.outputs));
}

/// The inputs' shapes where each pack has `rank` axes, and the extents are taken in turn.
std::vector<Shape> sample_shapes(std::string_view text, int rank, const Dims& extents) {
  const Signature signature(text);
  Binding binding(signature, signature.inputs.size());
  for (size_t i = 0; i < binding.extents.size(); ++i) {
    if (signature.dimensions[i].is_pack) binding.extents[i] = Dims::filled(rank, 1);
  }
  for (int next = 0; const Variable variable : binding.variables())
    binding[variable] = extents[next++ % extents.rank()];
  std::vector<Shape> shapes(signature.inputs.size());
  for (size_t i = 0; i < shapes.size(); ++i) shapes[i] = binding.input_shape(i);
  return shapes;
}

nb::list inputs_of(const Recording& recording) {
  nb::list inputs;
  Formula& formula = *recording.formula;
  for (size_t i = 0; i < formula.own_inputs; ++i) {
    const Operand& input = formula.call->inputs[i];
    if (input.present) {
      inputs.append(nb::make_tuple(Value::input(formula, i), input.dtype));
    } else {
      inputs.append(nb::none());
    }
  }
  return inputs;
}

std::optional<nb::bytes> bytes_of(const Recording& recording, size_t position) {
  recording.formula->reads_values = true;
  const Operand& input = recording.formula->call->inputs.at(position);
  if (!has_values(input)) return std::nullopt;
  return nb::bytes(input.values.data(), input.values.size_bytes());
}

Value known(const Recording& recording, DType dtype, const Shape& shape, const nb::bytes& bytes) {
  Elements values(dtype, checked_size(shape));
  if (bytes.size() != values.size_bytes()) throw Error("a constant's bytes do not fit its shape");
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return Value::known(*recording.formula, shape, std::move(values));
}

Value full(const Recording& recording, const Shape& shape, const Value& number) {
  checked_size(shape);
  return {*recording.formula, number.node_in(*recording.formula, shape), shape};
}

void use_as_index(Recording& recording, size_t input, int64_t extent,
                  std::optional<int64_t> ignored) {
  const auto found = std::ranges::find(recording.index_uses, input, &IndexUse::input);
  if (found == recording.index_uses.end())
    return recording.index_uses.push_back({input, extent, ignored});
  found->extent = std::min(found->extent, extent);
  if (found->ignored != ignored) found->ignored.reset();
}

}  // namespace

void bind_traced_operators(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Recording>(module, "Recording")
      .def_prop_ro("result_dtype", [](const Recording& self) { return self.formula->result_dtype; })
      .def_prop_ro("is_for_gradient",
                   [](const Recording& self) { return self.formula->keeps_gradients; })
      .def_prop_ro("has_indices", [](const Recording& self) { return !self.index_uses.empty(); })
      .def_prop_ro("largest_step",
                   [](const Recording& self) { return largest_step(*self.formula); })
      .def("inputs", inputs_of)
      .def("bytes_of", bytes_of)
      .def("known", known)
      .def("full", full)
      .def("use_as_index", use_as_index, "input"_a, "extent"_a, "ignored"_a.none())
      .def("add_output",
           [](const Recording& self, const Value& x) { add_output(*self.formula, x); });
  nb::class_<OwnedOperator>(module, "TracedOperator").def("__init__", make_traced);
  module.def("is_built_in", is_permanent_operator);
  module.def("operands_of", operands_of);
  module.def("sample_shapes", sample_shapes);
  module.def("rehearse", rehearse);
}

}  // namespace opfuzz::python
