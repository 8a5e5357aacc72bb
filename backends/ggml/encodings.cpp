// The block types that opfuzz does not have built in. ggml's own decoding defines them.

#include <ggml.h>
#include <opfuzz/plugin.h>

#include <array>

namespace {

/// Where a block keeps its f16 scale.
enum class Scale { first, last, scattered };

/// The widest gap between iq4's levels, over the smaller of their two ends.
constexpr double kIq4Error = 24.0 / 113;
/// The levels are -1, 0 and 1, times the largest magnitude.
constexpr double kTernaryError = 0.5;

opfuzz_encoding encoding(ggml_type type, Scale scale, double max_error = 0) {
  const ggml_type_traits& traits = *ggml_get_type_traits(type);
  return {.name = traits.type_name,
          .elements = traits.blck_size,
          .bytes = static_cast<int64_t>(traits.type_size),
          .decode = traits.to_float,
          .scale_type = scale == Scale::scattered ? nullptr : "f16",
          .scale_offset = static_cast<int64_t>(
              scale == Scale::last ? traits.type_size - sizeof(ggml_fp16_t) : 0),
          .scale_count = 1,
          .max_error = max_error};
}

}  // namespace

const opfuzz_encoding* opfuzz_encodings(size_t* count) {
  static const std::array encodings{
      encoding(GGML_TYPE_Q1_0, Scale::first),
      encoding(GGML_TYPE_IQ1_S, Scale::first),
      encoding(GGML_TYPE_IQ1_M, Scale::scattered),
      encoding(GGML_TYPE_IQ2_XXS, Scale::first),
      encoding(GGML_TYPE_IQ2_XS, Scale::first),
      encoding(GGML_TYPE_IQ2_S, Scale::first),
      encoding(GGML_TYPE_IQ3_XXS, Scale::first),
      encoding(GGML_TYPE_IQ3_S, Scale::first),
      encoding(GGML_TYPE_IQ4_NL, Scale::first, kIq4Error),
      encoding(GGML_TYPE_IQ4_XS, Scale::first, kIq4Error),
      encoding(GGML_TYPE_TQ1_0, Scale::last, kTernaryError),
      encoding(GGML_TYPE_TQ2_0, Scale::last, kTernaryError),
  };
  *count = encodings.size();
  return encodings.data();
}
