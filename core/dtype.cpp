#include <opfuzz/core/dtype.h>
#include <opfuzz/core/error.h>
#include <opfuzz/core/text.h>

namespace opfuzz {

DType parse_dtype(std::string_view name) {
  if (const auto dtype = find_dtype(folded(name))) return *dtype;
  std::vector<std::string> known;
  for (const DType dtype : kAllTypes) known.emplace_back(name_of(dtype));
  throw Error(unknown_name("type", name, known));
}

}  // namespace opfuzz
