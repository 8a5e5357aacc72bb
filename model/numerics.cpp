#include <opfuzz/model/numerics.h>

#include <algorithm>
#include <bit>

namespace opfuzz {

int64_t SumOrder::depth(int64_t length) const {
  int64_t chain = (length + lanes - 1) / lanes;
  if (block > 0 && chain > block) {
    // Once down the tree of partial sums, and once more through those that were left without a
    // pair.
    const auto levels = std::bit_width(static_cast<uint64_t>((chain - 1) / block));
    chain = block + 2 * static_cast<int64_t>(levels);
  }
  // The lanes may be joined in any order, and a tail added after them. So may an addend.
  return std::min(chain + 2 * (lanes - 1), length) + 1;
}

const Numerics& Numerics::ieee() {
  static const Numerics numerics;
  return numerics;
}

bool Numerics::follows(std::string_view convention) const {
  return std::ranges::find(conventions, convention) != conventions.end();
}

void Numerics::follow(const std::string& convention) {
  if (!follows(convention))
    conventions.insert(std::ranges::lower_bound(conventions, convention), convention);
}

}  // namespace opfuzz
