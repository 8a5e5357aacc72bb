#pragma once

// The generators, for your own RapidCheck properties. Whole cases are in
// <opfuzz/properties/rapidcheck.h>, since they shrink.

#include <opfuzz/generators/attributes.h>
#include <opfuzz/generators/shape.h>
#include <opfuzz/generators/values.h>
#include <rapidcheck.h>

namespace opfuzz::gen {

/// Wraps any function of a `Choices&`. `shrinks` maps a value to an `rc::Seq` of simpler ones.
template <class Draw, class Shrinks>
auto from_choices(Draw draw, Shrinks shrinks) {
  using T = std::decay_t<std::invoke_result_t<Draw, Choices&>>;
  return rc::Gen<T>([=](const rc::Random& random, int /*size*/) {
    Choices choices(rc::Random(random).next());
    return rc::shrinkable::shrinkRecur(T(draw(choices)), shrinks);
  });
}

/// Shrinks straight to `plain`.
template <class Draw, class T>
rc::Gen<T> from_choices_or(Draw draw, T plain) {
  return from_choices(draw, [plain](const T& value) {
    return value == plain ? rc::Seq<T>() : rc::seq::just(plain);
  });
}

inline rc::Gen<Shape> shape(int64_t max_elements = 4096, int min_rank = 0,
                            int max_rank = kMaxRank) {
  const auto smaller = [min_rank](const Shape& from) {
    std::vector<Shape> shapes;
    for (int axis = 0; axis < from.rank(); ++axis) {
      if (from.rank() > min_rank && from[axis] > 0) shapes.push_back(from.without(axis));
      for (int64_t cut = from[axis] - 1; cut > 0; cut /= 2)
        shapes.push_back(from.with(axis, from[axis] - cut));
    }
    return rc::seq::fromContainer(std::move(shapes));
  };
  return from_choices(
      [=](Choices& choices) { return draw_shape(choices, max_elements, min_rank, max_rank); },
      smaller);
}

/// For an output, no stride is zero.
inline rc::Gen<Strides> strides(const Shape& shape, Layouts layouts = Layouts::any,
                                bool is_input = true) {
  return from_choices_or(
      [=](Choices& choices) { return draw_strides(choices, shape, layouts, is_input); },
      dense_strides(shape));
}

inline rc::Gen<int64_t> axis(int rank) {
  return from_choices_or([=](Choices& choices) { return draw_axis(choices, rank); }, int64_t{0});
}

inline rc::Gen<Dims> axes(int rank) {
  return from_choices_or([=](Choices& choices) { return draw_axes(choices, rank); }, Dims{});
}

inline rc::Gen<Dims> permutation(int rank) {
  return from_choices_or([=](Choices& choices) { return draw_permutation(choices, rank); },
                         all_axes(rank));
}

/// Shrinks by zeroing runs of elements, and leaves the others as they were.
template <class T>
rc::Gen<std::vector<T>> values(int64_t count) {
  const auto draw = [count](Choices& choices) {
    const Elements elements = draw_values(choices, dtype_of<T>, count);
    const auto* first = reinterpret_cast<const T*>(elements.data());
    return std::vector<T>(first, first + count);
  };
  const auto zeroed = [](const std::vector<T>& from) {
    std::vector<std::pair<size_t, size_t>> runs;
    for (size_t length = from.size(); length > 0; length /= 2) {
      for (size_t start = 0; start + length <= from.size(); start += length) {
        const auto is_zero = [](T value) { return value == T{}; };
        if (!std::all_of(from.begin() + start, from.begin() + start + length, is_zero))
          runs.emplace_back(start, length);
      }
    }
    return rc::seq::map(rc::seq::fromContainer(std::move(runs)),
                        [from](std::pair<size_t, size_t> run) {
                          std::vector<T> simpler = from;
                          std::fill_n(simpler.begin() + run.first, run.second, T{});
                          return simpler;
                        });
  };
  return from_choices(draw, zeroed);
}

}  // namespace opfuzz::gen

namespace opfuzz {

template <class Bits, int FractionBits, opfuzz::Specials Kind, int Width>
void showValue(SmallFloat<Bits, FractionBits, Kind, Width> value, std::ostream& stream) {
  stream << static_cast<float>(value);
}

}  // namespace opfuzz

template <>
struct rc::Arbitrary<opfuzz::Shape> {
  static Gen<opfuzz::Shape> arbitrary() { return opfuzz::gen::shape(); }
};
