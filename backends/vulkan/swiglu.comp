#version 450

// silu(a) * b, or one of its two steps, with all arithmetic in the operands' type.

#if BITS == 16
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_16bit_storage : require
#define Real float16_t
#else
#define Real float
#endif

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer A { Real a[]; };
layout(binding = 1) readonly buffer B { Real b[]; };
layout(binding = 2) writeonly buffer Y { Real y[]; };

layout(push_constant) uniform Parameters {
  uint count;
  bool applies_silu;
  bool multiplies;
  bool flushes;
};

// Many mobile GPUs flush f16 subnormals in every operation.
Real flushed(Real x) { return flushes && abs(x) < Real(6.103515625e-5) ? Real(0) : x; }

void main() {
  // A dispatch has a limited number of groups, so each may take several elements.
  const uint threads = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
  for (uint i = gl_GlobalInvocationID.x; i < count; i += threads) {
    Real x = flushed(a[i]);
    if (applies_silu) x = flushed(x / (Real(1) + flushed(exp(-x))));
    if (multiplies) x = flushed(x * flushed(b[i]));
    y[i] = x;
  }
}
