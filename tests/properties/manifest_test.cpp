#include "model/manifest.h"

#include <gmock/gmock.h>

#include "generators/case.h"
#include "model/case_text.h"

namespace opfuzz {
namespace {

constexpr std::string_view kManifest = R"(abi = 1
name = "my-kernels"
profile = "ieee"

[ops.swiglu]
dtypes = ["f16", "bf16", "f32"]
layouts = "any"
in_place = true
over_read_bytes = 16

[ops.swiglu.numerics.f32]
compute = "f32"

[ops.pad]
dtypes = ["f32"]
max_rank = 4
min_rank = 2
empty = false
attributes.mode = ["reflect"]
attributes.pads = { min = 0 }

[ops.cast]
dtypes = ["f32"]
to = ["f16", "bf16"]

[ops.layer_norm]
dtypes = ["f16"]
layouts = "rows"
attributes = { axis = [-1], epsilon = [1e-5] }
dims.last = { multiple_of = 32 }
inputs.scale.dtype = "f32"

[ops.transpose]
dtypes = ["u8"]
attributes.perm = [[1, 0], [0, 2, 3, 1]]

[kernels.gemm_avx2_4x16]
op = "matmul"
dtypes = ["f32"]
alignment = 32
dims.k = { multiple_of = 8, max = 4096 }
dims.m = { min = 100 }
broadcast = false
values = "finite"
inputs.b.constant = true

[numerics]
compute = "f16"
accumulate = "f32"
flush_subnormals = ["f16"]
matmul_inputs = "tf32"
rounding = "any"
nan = "unspecified"
functions.exp = { ulp = 4, abs = 0.0 }
)";

TEST(Manifest, GivesEachKernelItsTypesAndNumerics) {
  std::vector<std::string> targets;
  for (const Target& target : Manifest::parse(kManifest, "manifest").targets) {
    targets.push_back(target.kernel + " " + target.type_label() + " " +
                      std::string(name_of(*target.numerics.compute)));
  }
  EXPECT_THAT(targets, testing::IsSupersetOf({"swiglu f16 f16", "swiglu f32 f32",
                                              "cast f32-bf16 f16", "gemm_avx2_4x16 f32 f16"}));
  EXPECT_EQ(targets.size(), 9);
}

TEST(Manifest, EveryGeneratedCaseMeetsTheDeclaredLimits) {
  for (const Target& target : Manifest::parse(kManifest, "manifest").targets) {
    CaseGenerator generator(target);
    for (int64_t index = 0; index < 300; ++index) {
      const Case& c = generator.generate(0, index);
      ASSERT_STREQ(target.refuses(c), nullptr) << c;
    }
  }
}

TEST(Manifest, NamesTheLineAndTheNearestSpelling) {
  const std::vector<std::array<const char*, 2>> faults{
      {"abi = 2\nnew = 1", "ABI 2 is newer"},
      {"[ops.add]\ndtypes = ['f32']", "the key 'abi' is missing"},
      {"abi = 1", "declares no kernel"},
      {"abi = 1\n[ops.swigl]\ndtypes = ['f32']",
       "manifest:2: ops.swigl: unknown operator 'swigl'; did you mean 'swiglu'?"},
      {"abi = 1\n[ops.add]\ndtype = ['f32']",
       "manifest:3: ops.add.dtype: unknown key 'dtype'; did you mean 'dtypes'?"},
      {"abi = 1\n[ops.add]\ndtypes = ['fp32']", "unknown type 'fp32'; did you mean 'f32'?"},
      {"abi = 1\n[ops.exp]\ndtypes = ['i32']", "exp does not take i32"},
      {"abi = 1\n[ops.cast]\ndtypes = ['f32']", "the key 'to' is missing"},
      {"abi = 1\n[ops.pad]\ndtypes = ['f32']\nattributes.mode = ['reflct']",
       "did you mean 'reflect'?"},
      {"abi = 1\n[ops.matmul]\ndtypes = ['f32']\ndims.kk.max = 3", "did you mean 'k'?"},
      {"abi = 1\n[ops.matmul]\ndtypes = ['f32']\ndims.k = {min = 1, max = 7, multiple_of = 8}",
       "no extent meets"},
      {"abi = 1\n[ops.add]\ndtypes = ['f32']\nalignment = 24", "power of two"},
      {"abi = 1\n[ops.add]\ndtypes = ['f32']\nversus = 'other'", "unknown kernel"},
      {"abi = 1\n[kernels.k]\ndtypes = ['f32']", "the key 'op' is missing"},
  };
  for (const auto& fault : faults) {
    EXPECT_THAT([&] { Manifest::parse(fault[0], "manifest"); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(fault[1])));
  }
}

}  // namespace
}  // namespace opfuzz
