// Variances, lengths, products, and the norms of images.

#include <cmath>
#include <functional>

#include "any_type.h"

namespace naive {
namespace {

using Row = std::vector<Index>;

/// Calls `visit` with the indices of each row over `axes`, in row-major order of the other axes.
void each_row(const Shape& shape, const Dims& axes, const std::function<void(const Row&)>& visit) {
  Shape outer = shape;
  for (const int64_t axis : axes) outer[axis] = 1;
  Row row;
  for (Index at : indices(outer)) {
    row.clear();
    for (const Index& i : indices(shape.permuted(axes))) {
      for (int listed = 0; listed < axes.rank(); ++listed) at[axes[listed]] = i[listed];
      row.push_back(at);
    }
    visit(row);
  }
}

/// `reduce` takes a zero of the type to compute in, and a row.
template <class Integer = uint64_t>
void reduce_rows(const AnyTensor& x, const AnyTensor& y, const Dims& axes, const auto& reduce) {
  int64_t number = 0;
  each_row(x.shape(), axes, [&](const Row& row) {
    with_number<Integer>(
        x.dtype, [&](auto zero) { y.set(unravel(number++, y.shape()), reduce(zero, row)); });
  });
}

template <class R>
R mean_of(const AnyTensor& x, const Row& row) {
  R total = 0;
  for (const Index& i : row) total += x.get<R>(i);
  return total / static_cast<R>(row.size());
}

template <class R>
R squares_about(R centre, const AnyTensor& x, const Row& row) {
  R total = 0;
  for (const Index& i : row) total += (x.get<R>(i) - centre) * (x.get<R>(i) - centre);
  return total;
}

template <class R>
R variance_of(const AnyTensor& x, const Row& row, int64_t correction) {
  return squares_about(mean_of<R>(x, row), x, row) /
         static_cast<R>(std::max<int64_t>(std::ssize(row) - correction, 0));
}

NAIVE_KERNEL(reduce_var)(Tensors in, Tensors out, const auto& attrs) {
  reduce_rows<f64>(in[0], out[0], attrs.axes, [&]<class R>(R, const Row& row) {
    return variance_of<R>(in[0], row, attrs.correction);
  });
};

NAIVE_KERNEL(reduce_std)(Tensors in, Tensors out, const auto& attrs) {
  reduce_rows<f64>(in[0], out[0], attrs.axes, [&]<class R>(R, const Row& row) {
    return std::sqrt(variance_of<R>(in[0], row, attrs.correction));
  });
};

NAIVE_KERNEL(reduce_l2)(Tensors in, Tensors out, const auto& attrs) {
  reduce_rows<f64>(in[0], out[0], attrs.axes, [&](auto zero, const Row& row) {
    return std::sqrt(squares_about(zero, in[0], row));
  });
};

NAIVE_KERNEL(reduce_l1)(Tensors in, Tensors out, const auto& attrs) {
  reduce_rows(in[0], out[0], attrs.axes, [&]<class Number>(Number total, const Row& row) {
    for (const Index& i : row)
      total += in[0].get<double>(i) < 0 ? -in[0].get<Number>(i) : in[0].get<Number>(i);
    return total;
  });
};

NAIVE_KERNEL(reduce_prod)(Tensors in, Tensors out, const auto& attrs) {
  reduce_rows(in[0], out[0], attrs.axes, [&]<class Number>(Number, const Row& row) {
    Number product = 1;
    for (const Index& i : row) product *= in[0].get<Number>(i);
    return product;
  });
};

NAIVE_KERNEL(argmin)(Tensors in, Tensors out, const auto& attrs) {
  reduce_rows<int64_t>(in[0], out[0], {attrs.axis}, [&]<class Number>(Number, const Row& row) {
    int64_t best = 0;
    for (int64_t i = 0; i < std::ssize(row); ++i) {
      if (std::isnan(in[0].get<Number>(row[i]))) return i;
      if (in[0].get<Number>(row[i]) < in[0].get<Number>(row[best])) best = i;
    }
    return best;
  });
};

NAIVE_KERNEL(cumprod, .in_place = true)(Tensors in, Tensors out, const auto& attrs) {
  each_row(in[0].shape(), {attrs.axis}, [&](const Row& row) {
    with_number<uint64_t>(in[0].dtype, [&]<class Number>(Number) {
      Number product = 1;
      for (size_t step = 0; step < row.size(); ++step) {
        const Index& i = row[attrs.reverse ? row.size() - 1 - step : step];
        const Number before = product;
        product *= in[0].get<Number>(i);
        out[0].set(i, attrs.exclusive ? before : product);
      }
    });
  });
};

NAIVE_KERNEL(l2_normalize, .in_place = true)(Tensors in, Tensors out, const auto& attrs) {
  each_row(in[0].shape(), {attrs.axis}, [&](const Row& row) {
    with_real(in[0].dtype, [&]<class R>(R zero) {
      const R length =
          std::max(std::sqrt(squares_about(zero, in[0], row)), static_cast<R>(attrs.epsilon));
      for (const Index& i : row) out[0].set(i, in[0].get<R>(i) / length);
    });
  });
};

template <class R>
void normalise(Tensors in, const AnyTensor& y, const Index& i, R mean, R variance) {
  y.set(i, (in[0].get<R>(i) - mean) / std::sqrt(variance) * in[1].get<R>({i[1]}) +
               in[2].get<R>({i[1]}));
}

void standardise(Tensors in, const AnyTensor& y, const Row& row, double epsilon) {
  with_real(y.dtype, [&]<class R>(R) {
    const R mean = mean_of<R>(in[0], row);
    const R variance = variance_of<R>(in[0], row, 0) + static_cast<R>(epsilon);
    for (const Index& i : row) normalise(in, y, i, mean, variance);
  });
}

NAIVE_KERNEL(instance_norm)(Tensors in, Tensors out, const auto& attrs) {
  each_row(in[0].shape(), all_axes(in[0].rank()).without(1).without(0),
           [&](const Row& row) { standardise(in, out[0], row, attrs.epsilon); });
};

NAIVE_KERNEL(batch_norm_training)(Tensors in, Tensors out, const auto& attrs) {
  each_row(in[0].shape(), all_axes(in[0].rank()).without(1),
           [&](const Row& row) { standardise(in, out[0], row, attrs.epsilon); });
};

NAIVE_KERNEL(group_norm)(Tensors in, Tensors out, const auto& attrs) {
  each_row(in[0].shape(), all_axes(in[0].rank()).without(0), [&](const Row& item) {
    const int64_t length = std::ssize(item) / attrs.num_groups;
    for (auto first = item.begin(); first != item.end(); first += length)
      standardise(in, out[0], Row(first, first + length), attrs.epsilon);
  });
};

NAIVE_KERNEL(batch_norm, .in_place = true)(Tensors in, Tensors out, const auto& attrs) {
  with_real(in[0].dtype, [&]<class R>(R) {
    for (const Index& i : indices(in[0].shape()))
      normalise(in, out[0], i, in[3].get<R>({i[1]}),
                in[4].get<R>({i[1]}) + static_cast<R>(attrs.epsilon));
  });
};

}  // namespace
}  // namespace naive
