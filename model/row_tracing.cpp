#include "model/row_tracing.h"

#include <algorithm>
#include <map>

namespace opfuzz {
namespace {

/// Where a line of a view lies in its source. Of one that bends there, the first stretch.
Line in_source(Line line, const Shape& shape, const Strides& strides) {
  const Strides dense = dense_strides(shape);
  for (int axis = shape.rank() - 1; axis >= 0 && line.stride > 0; --axis) {
    if (line.stride >= dense[axis] * shape[axis]) continue;
    const int64_t step = std::max<int64_t>(line.stride / dense[axis], 1);
    int64_t span = shape[axis];
    for (int outer = axis - 1; outer >= 0; --outer) {
      if (shape[outer] > 1 && strides[outer] != strides[axis] * span) break;
      span *= shape[outer];
    }
    return {std::abs(strides[axis]) * step, std::min(line.extent, span / step)};
  }
  return {};
}

/// One for each run of neighbouring axes that a node reduces, the longest first.
std::vector<Line> lines_of(const Node& node, const Shape& terms) {
  if (node.step == Step::contract) return {{1, node.length}};
  const Strides dense = dense_strides(terms);
  std::vector<Line> lines;
  for (int axis = terms.rank() - 1; axis >= 0; --axis) {
    if (!node.reduces(axis) || terms[axis] <= 1) continue;
    if (lines.empty() || lines.back().stride * lines.back().extent != dense[axis])
      lines.push_back({dense[axis], 1});
    lines.back().extent *= terms[axis];
  }
  std::ranges::stable_sort(lines, std::greater(), &Line::extent);
  if (lines.empty()) lines.push_back({1, 1});
  return lines;
}

class Tracer {
 public:
  explicit Tracer(const Formula& formula) : feeds(formula.call->inputs.size()), formula_(formula) {}

  void start(const Node& sum, Line line) {
    const Feed first = walk(sum.operands[0], {Feed::term, line});
    if (sum.step == Step::contract) walk(sum.operands[1], {after(first), line});
  }
  const Shape& terms_shape(const Node& sum) const { return formula_.nodes[sum.operands[0]].shape; }

  std::vector<InputFeed> feeds;

 private:
  /// Only one factor of a product should leave terms out, or none would be left.
  static Feed after(Feed first) {
    if (first == Feed::none) return Feed::term;
    return first > Feed::term ? Feed::weighted : Feed::factor;
  }

  /// Returns the highest feed that it reaches in an input which varies along the row.
  Feed walk(int id, InputFeed use) {
    // An offset to a whole row of scores matters too, since only a row of zeros is exact.
    if (id < 0 || (use.line.stride == 0 && use.feed < Feed::query)) return Feed::none;
    const auto [entry, is_new] = reached_.try_emplace({id, use.feed, use.is_centred}, Feed::none);
    if (is_new) entry->second = visit(formula_.nodes[id], use);
    return entry->second;
  }

  Feed visit(const Node& node, InputFeed use) {
    const auto through = [&](const Strides& strides, const Shape& shape) {
      return walk(node.operands[0],
                  {use.feed, in_source(use.line, shape, strides), use.is_centred});
    };
    if (node.step == Step::input) return arrive(node, use);
    if (node.step == Step::reshape) return walk(node.operands[0], use);
    if (node.step == Step::broadcast) {
      const Shape& from = terms_shape(node);
      return through(broadcast_strides(from, dense_strides(from), node.shape), node.shape);
    }
    if (node.step == Step::view) {
      const IndexMap& map = formula_.maps[node.index];
      return std::max(through(map.strides, map.shape), walk(node.operands[1], use));
    }
    if (node.step == Step::contract && use.feed == Feed::score) return visit_scores(node, use.line);
    return traits_of(node.step).access == Access::elementwise ? visit_elementwise(node, use)
                                                              : Feed::none;
  }

  Feed arrive(const Node& input, const InputFeed& use) {
    if (input.index >= std::ssize(feeds)) return Feed::none;
    InputFeed& known = feeds[input.index];
    const bool is_centred = known.is_centred || use.is_centred;
    if (use.feed > known.feed) known = use;
    known.is_centred = is_centred;
    return use.line.stride == 0 ? Feed::none : use.feed;
  }

  /// A row of scores runs along the columns of a product, or else along its rows.
  Feed visit_scores(const Node& product, Line line) {
    if (line.stride == 0) return Feed::none;
    const size_t keys = line.stride == 1 ? 1 : 0;
    walk(product.operands[1 - keys], {Feed::query});
    return walk(product.operands[keys], {Feed::key, {product.length, line.extent}});
  }

  Feed visit_elementwise(const Node& node, InputFeed use) {
    if (node.step == Step::function && node.function == Function::exp && use.feed == Feed::term)
      use = {Feed::score, use.line};
    if (node.step == Step::subtract && use.feed == Feed::term)
      use.is_centred |= formula_.nodes[node.operands[1]].step == Step::broadcast;
    const bool multiplies = node.step == Step::multiply || node.step == Step::product;
    Feed highest = Feed::none;
    for_each_operand(node, [&](size_t slot, int operand) {
      InputFeed own = use;
      if (is_condition(node.step, slot)) {
        if (use.feed != Feed::score || node.operands[1] < 0) return;
        own.feed = Feed::mask;
      }
      if (multiplies && use.feed == Feed::term) own.feed = after(highest);
      highest = std::max(highest, walk(operand, own));
    });
    return highest;
  }

  const Formula& formula_;
  std::map<std::tuple<int, Feed, bool>, Feed> reached_;
};

}  // namespace

int64_t longest_sum(const Formula& formula) {
  int64_t length = 0;
  for (const Node& node : formula.nodes) {
    if (is_sum(node.step)) length = std::max(length, node.length);
  }
  return length;
}

std::vector<InputFeed> trace_sums(const Formula& formula, int64_t length) {
  Tracer tracer(formula);
  for (const Node& node : formula.nodes) {
    if (is_sum(node.step) && node.length == length)
      tracer.start(node, lines_of(node, tracer.terms_shape(node))[0]);
  }
  return std::move(tracer.feeds);
}

unsigned reduced_axes(const Formula& formula) {
  const Shape& shape = formula.call->inputs[0].shape;
  const Strides dense = dense_strides(shape);
  unsigned axes = 0;
  for (const Node& node : formula.nodes) {
    if (!is_reduction(node.step)) continue;
    for (const Line& terms : lines_of(node, formula.nodes[node.operands[0]].shape)) {
      Tracer tracer(formula);
      tracer.start(node, terms);
      const auto [stride, extent] = tracer.feeds[0].line;
      for (int axis = 0; axis < shape.rank(); ++axis) {
        if (extent > 1 && stride < dense[axis] * shape[axis] && dense[axis] < stride * extent)
          axes |= 1U << axis;
      }
    }
  }
  return axes;
}

}  // namespace opfuzz
