#include "model/files/npy.h"

#include <fmt/format.h>
#include <opfuzz/core/value_movement.h>
#include <opfuzz/model/layout.h>

#include <algorithm>
#include <utility>

#include "core/document.h"
#include "core/files.h"

namespace opfuzz {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kMostHeaderBytes = 10000;
bool numpy_has(DType dtype) {
  return dtype != DType::bf16 && !kFloat8s.contains(dtype) && !is_packed(dtype);
}

/// A type that NumPy lacks is saved as its bits.
std::string code_of(DType dtype) {
  char kind = lowest_of(dtype) < 0 ? 'i' : 'u';
  if (is_float(dtype)) kind = numpy_has(dtype) ? 'f' : 'u';
  return (dtype == DType::boolean ? 'b' : kind) + std::to_string(size_of(dtype));
}

/// The header is a Python literal, which differs from JSON only in its spelling.
std::string as_json(std::string_view header) {
  std::string json;
  for (const char letter : header) {
    const bool closes = letter == ')' || letter == '}';
    if (closes && json.ends_with(',')) json.pop_back();
    // Python 2 wrote an L after long integers.
    if (std::isspace(static_cast<unsigned char>(letter)) != 0 || letter == 'L') continue;
    const size_t at = std::string_view("'()TF").find(letter);
    json += at == std::string_view::npos ? letter : "\"[]tf"[at];
  }
  return json;
}

DType dtype_of_code(const Field& descr, std::optional<DType> stated) {
  if (!descr.json().is_string() || descr.text().size() < 2)
    descr.fail("structured arrays cannot be read");
  const std::string code = descr.text().substr(descr.text().find_first_of("<>|=") == 0 ? 1 : 0);
  const bool is_raw = code[0] == 'V' || code[0] == 'u' || code == "i2" || code == "f1";
  // A type that NumPy lacks is often saved as a view of signed words, too.
  const bool may_be_stated = stated && (is_raw || (code[0] == 'i' && !numpy_has(*stated)));
  if (may_be_stated && code.substr(1) == std::to_string(size_of(*stated))) return *stated;
  for (const DType dtype : kAllTypes) {
    if (numpy_has(dtype) && code_of(dtype) == code) return dtype;
  }
  descr.fail(is_raw && (code.ends_with('1') || code.ends_with('2'))
                 ? fmt::format("'{}' does not say which type it holds; if it is bf16 or an 8-bit "
                               "float, give --dtype",
                               descr.text())
                 : fmt::format("'{}' is not one of opfuzz's types", descr.text()));
}

std::string_view take(std::string_view& bytes, size_t count, const Field& file) {
  if (bytes.size() < count) file.fail("the file is cut short");
  return std::exchange(bytes, bytes.substr(count)).substr(0, count);
}

}  // namespace

Operand npy_from_bytes(std::string_view bytes, const std::string& origin,
                       std::optional<DType> dtype) {
  const Document whole(nullptr, origin);
  const Field file = whole.root();
  if (bytes.starts_with("PK"))
    file.fail("this is a zip archive, such as .npz; save each array with numpy.save");
  if (!bytes.starts_with(kMagic)) file.fail("this is not a .npy file");
  const int version =
      static_cast<unsigned char>(take(bytes, kMagic.size() + 2, file)[kMagic.size()]);
  if (version < 1 || version > 3) file.fail(fmt::format(".npy version {} is not known", version));
  uint32_t header_size = 0;
  take(bytes, version == 1 ? 2 : 4, file)
      .copy(reinterpret_cast<char*>(&header_size), sizeof header_size);
  if (header_size > kMostHeaderBytes) file.fail("its header is longer than 10,000 bytes");

  const Document header =
      Document::from_json(as_json(take(bytes, header_size, file)), origin + ": header");
  const Table table(header.root(), {"descr", "fortran_order", "shape"});
  const Shape shape = table["shape"].dims(kMaxRank);
  const int64_t size = file.blame([&] { return checked_size(shape); });
  const DType stored = dtype_of_code(table["descr"], dtype);
  const int64_t element = size_of(stored);
  if (std::ssize(bytes) != size * element) {
    file.fail(fmt::format("{}{} needs {} bytes of data, but the file has {}", name_of(stored),
                          to_string(shape), size * element, bytes.size()));
  }
  Elements values(stored, size);
  bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
  const bool is_big_endian = table["descr"].text()[0] == '>';
  for (int64_t i = 0; is_big_endian && i < size; ++i) std::reverse(values.at(i), values.at(i + 1));
  if (!table["fortran_order"].flag()) return dense_operand(shape, std::move(values));
  StrideRecipe columns_first(shape.rank());
  std::ranges::reverse(columns_first.order);
  return dense_operand(shape, values.gathered(0, shape, columns_first.strides_for(shape)));
}

std::string npy_bytes(const Shape& shape, const Elements& values) {
  constexpr size_t kAlignment = 64;
  constexpr size_t kPreamble = kMagic.size() + 4;
  std::string header =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  size_of(values.dtype()) == 1 ? '|' : '<', code_of(values.dtype()),
                  fmt::join(shape.begin(), shape.end(), ", "), shape.rank() == 1 ? "," : "");
  header.append(kAlignment - 1 - (kPreamble + header.size()) % kAlignment, ' ').push_back('\n');
  std::string bytes(kMagic);
  bytes +=
      {'\1', '\0', static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  bytes += header;
  return bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

Operand read_npy(const std::filesystem::path& path, std::optional<DType> dtype) {
  return npy_from_bytes(read_file(path, 8 * kMaxCaseElements + kMostHeaderBytes), path.string(),
                        dtype);
}

}  // namespace opfuzz
