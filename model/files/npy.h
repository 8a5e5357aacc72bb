#pragma once

// NumPy's .npy format, versions 1.0 to 3.0.

#include <opfuzz/model/case.h>

#include <filesystem>

namespace opfuzz {

/// Reads either memory order and either byte order, as a dense operand. NumPy has no names for
/// bf16 and the 8-bit floats: such a file holds raw or unsigned words, and `dtype` says what they
/// are. Throws an Error that names the origin and the cause.
Operand npy_from_bytes(std::string_view bytes, const std::string& origin,
                       std::optional<DType> dtype = {});
Operand read_npy(const std::filesystem::path& path, std::optional<DType> dtype = {});

/// Version 1.0, in C order. bf16 and the 8-bit floats are written as unsigned words.
std::string npy_bytes(const Shape& shape, const Elements& values);

}  // namespace opfuzz
