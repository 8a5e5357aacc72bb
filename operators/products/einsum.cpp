#include <opfuzz/operators/define.h>

#include <algorithm>
#include <map>

namespace opfuzz {
namespace {

/// Simplest first. Where there are two operands, each label of one is in the other or the result.
const std::initializer_list<std::string_view> kEquations{"i->",
                                                         "ij->",
                                                         "ij->i",
                                                         "ij->j",
                                                         "ij->ji",
                                                         "ii->i",
                                                         "ii->",
                                                         "ijk->kij",
                                                         "ijk->ki",
                                                         "iji->j",
                                                         "...ii->...i",
                                                         "...ij->...ji",
                                                         "ijkl->ljk",
                                                         "i,i->",
                                                         "i,i->i",
                                                         "i,j->ij",
                                                         "i,ij->j",
                                                         "ij,j->i",
                                                         "ij,ij->",
                                                         "ij,ij->i",
                                                         "ij,ji->",
                                                         "ij,ji->ij",
                                                         "ij,jk->ik",
                                                         "ij,kj->ik",
                                                         "ji,jk->ik",
                                                         "ij,jk->ki",
                                                         "ii,ij->j",
                                                         "bi,bj->bij",
                                                         "bi,oij->boj",
                                                         "bij,bjk->bik",
                                                         "bij,bkj->bik",
                                                         "bij,jk->bik",
                                                         "bij,bij->b",
                                                         "ibj,jbk->bki",
                                                         "ijk,jil->kl",
                                                         "bsd,dhk->bshk",
                                                         "...ij,...jk->...ik",
                                                         "bshk,hkd->bsd",
                                                         "bhqd,bhkd->bhqk",
                                                         "bqhd,bkhd->bhqk",
                                                         "bhqk,bkhd->bqhd",
                                                         "bchw,oc->bohw",
                                                         "bqhgd,bkhd->bhgqk"};

/// The labels of each operand and of the result. An ellipsis has become capitals.
struct Equation {
  Equation(std::string_view text, int rank) {
    const size_t arrow = text.find("->");
    const size_t comma = std::min(text.find(','), arrow);
    has_b = comma < arrow;
    const size_t named = comma - std::min<size_t>(comma, 3);
    const std::string batch =
        std::string("ABCDEFGHIJKL").substr(0, rank - std::min<size_t>(rank, named));
    const auto spelled = [&](std::string_view labels) {
      return labels.starts_with("...") ? batch + std::string(labels.substr(3))
                                       : std::string(labels);
    };
    a = spelled(text.substr(0, comma));
    if (has_b) b = spelled(text.substr(comma + 1, arrow - comma - 1));
    y = spelled(text.substr(arrow + 2));
  }

  /// The extent of each label, if the shapes fit.
  std::optional<std::map<char, int64_t>> extents(const Shape& of_a, const Shape* of_b) const {
    const Shape all = of_b == nullptr ? of_a : of_a + *of_b;
    const std::string labels = a + b;
    if (has_b != (of_b != nullptr) || of_a.size() != a.size() || all.size() != labels.size())
      return std::nullopt;
    std::map<char, int64_t> found;
    for (int i = 0; i < all.rank(); ++i) {
      if (found.emplace(labels[i], all[i]).first->second != all[i]) return std::nullopt;
    }
    return found;
  }

  std::string a;
  std::string b;
  std::string y;
  bool has_b = false;
};

Shape shape_of(std::string_view labels, const std::map<char, int64_t>& extents) {
  Shape shape;
  for (const char label : labels) shape.push_back(extents.at(label));
  return shape;
}

/// x, whose axes have these labels, with an axis for each wanted one. A repeated label takes the
/// diagonal.
Value arranged(const Value& x, std::string_view labels, std::string_view wanted,
               const std::map<char, int64_t>& extents) {
  const Strides dense = dense_strides(x.shape());
  Strides strides = Strides::filled(static_cast<int>(wanted.size()), 0);
  for (int axis = 0; axis < x.rank(); ++axis)
    strides[static_cast<int64_t>(wanted.find(labels[axis]))] += dense[axis];
  return strided(x, shape_of(wanted, extents), strides);
}

Value einsum(const Equation& equation, const Value& a, const Value& b) {
  const auto extents = equation.extents(a.shape(), b.present() ? &b.shape() : nullptr);
  require(extents.has_value(), "the inputs' shapes do not fit the equation");
  std::string batch;
  std::string rows;
  std::string columns;
  std::string summed;
  for (const auto& [label, extent] : *extents) {
    const auto is_in = [label](const std::string& labels) {
      return labels.find(label) != labels.npos;
    };
    (!is_in(equation.y) ? summed
                        : (!is_in(equation.b) ? rows : (is_in(equation.a) ? batch : columns))) +=
        label;
  }
  const auto size = [&](const std::string& labels) { return shape_of(labels, *extents).product(); };
  const auto matrices = [&](const Value& x, const std::string& labels, const std::string& own) {
    return reshape(arranged(x, labels, batch + own + summed, *extents),
                   {size(batch), size(own), size(summed)});
  };
  Value y = matrices(a, equation.a, rows);
  if (b.present()) {
    y = contract(y, matrices(b, equation.b, columns));
  } else if (!summed.empty()) {
    y = sum(y, {2});
  }
  const std::string order = batch + rows + columns;
  return arranged(reshape(y, shape_of(order, *extents)), order, equation.y, *extents);
}

/// Gives the shapes of an equation that takes an `a` of the drawn rank. Labels keep the extents
/// that were drawn, where they can.
void draw_related_shapes(Choices& choices, Binding& binding) {
  Dims& left = binding.extents[0];
  Dims& right = binding.extents[1];
  std::vector<Equation> options;
  for (const std::string_view text : kEquations) {
    const Equation equation(text, left.rank());
    if (equation.has_b == binding.forms[1].present && equation.a.size() == left.size())
      options.push_back(equation);
  }
  require(!options.empty(), "no equation takes that rank");
  const Equation equation = choices.pick_from(options);
  std::map<char, int64_t> extents;
  for (int axis = 0; axis < left.rank(); ++axis) {
    int64_t& extent = extents.emplace(equation.a[axis], left[axis]).first->second;
    extent = std::min(extent, left[axis]);
  }
  for (int next = 0; const char label : equation.b) {
    if (!extents.contains(label))
      extents[label] = next < right.rank() ? right[next++] : choices.between(1, 5);
  }
  left = shape_of(equation.a, extents);
  right = shape_of(equation.b, extents);
}

AttributeSpec equation_that_fits() {
  AttributeSpec spec = attribute::text(kEquations);
  spec.draw = [](Choices& choices, const Call& call, Attribute& equation) {
    const Shape& a = call.inputs[0].shape;
    const Shape* b = call.inputs[1].present ? &call.inputs[1].shape : nullptr;
    std::vector<std::string_view> options;
    for (const std::string_view text : kEquations) {
      if (Equation(text, a.rank()).extents(a, b)) options.push_back(text);
    }
    require(!options.empty(), "no equation fits the shapes");
    equation.text = choices.pick_from(options);
  };
  return spec;
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(einsum, "a[left...], b[right...]? -> y", (Text, equation, equation_that_fits())) {
  op.summary = "Sums of products, in Einstein's notation; nothing is broadcast";
  op.types = kNumbers;
  op.dimension("left").min_rank = 1;
  op.adjust_shapes = draw_related_shapes;
  op.formula([](const Value& a, const Value& b, const auto& attrs) {
    return einsum(Equation(attrs.equation, a.rank()), a, b);
  });
}
