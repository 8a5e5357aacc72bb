/* The C interface between opfuzz and a library of kernels. Installed as <opfuzz/plugin.h>.
 * New fields go at the end of opfuzz_call and new entry points are optional, so a built plugin
 * keeps loading. */
#ifndef OPFUZZ_PLUGIN_H
#define OPFUZZ_PLUGIN_H

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum opfuzz_status {
  OPFUZZ_OK = 0,
  OPFUZZ_UNSUPPORTED = 1, /* Declined: counted and shown, never counted as a pass. */
  OPFUZZ_ERROR = 2,       /* Failed on valid input: a finding. */
  OPFUZZ_SKIPPED = 3      /* This machine cannot run the kernel, whatever the call. */
} opfuzz_status;

/* The operator's signature says which member holds the value. */
typedef struct opfuzz_attribute {
  const char* name;
  const int64_t* ints; /* An integer, a flag or a list. */
  size_t num_ints;
  double real;
  const char* text;
} opfuzz_attribute;

#define OPFUZZ_MAX_RANK 6

/* A shape that the kernel worked out for itself. ndim arrives as -1, which reports nothing. */
typedef struct opfuzz_shape {
  int32_t ndim;
  int64_t extents[OPFUZZ_MAX_RANK];
} opfuzz_shape;

/* A block type of your own. Its name can then stand wherever "q4_0" can. */
typedef struct opfuzz_encoding {
  const char* name; /* Lower-case letters, digits and underscores. */
  int64_t elements; /* Of one block, at most 4096. */
  int64_t bytes;
  /* Gives the `count` values of some whole blocks. It must take any bytes. */
  void (*decode)(const void* blocks, float* values, int64_t count);
  /* Optional: where a block keeps its scales, so that they can be given hostile values. They lie
   * side by side. Their type is that of a float, or "e8m0" for a byte that holds an exponent. */
  const char* scale_type;
  int64_t scale_offset;
  int64_t scale_count;
  /* Optional, for testing a quantizer: its largest error, over the block's largest magnitude. */
  double max_error;
} opfuzz_encoding;

/* A tensor's dtype has one lane, and these numbers. They are those of DLPack 1.x; earlier headers
 * have no names for the codes from 6 on.
 *
 *   type            code              bits
 *   i64, i32, i8    0 (kDLInt)        64, 32, 8
 *   u8              1 (kDLUInt)       8
 *   f64, f32, f16   2 (kDLFloat)      64, 32, 16
 *   bf16            4 (kDLBfloat)     16
 *   bool            6                 8    Each byte is 0 or 1.
 *   f8e4m3          10                8    e4m3fn: no infinity, NaN at 0x7f and 0xff, at most 448.
 *   f8e5m2          12                8    The upper byte of an f16, with its infinities and NaNs.
 *   f8e4m3fnuz      11                8    No infinity and no -0, NaN at 0x80, at most 240.
 *   f8e5m2fnuz      13                8    Likewise, at most 57344.
 *
 * A packed type comes as u8, and the last axis counts bytes. A row of a block type is whole blocks.
 * A row of i4, u4 or f4e2m1 starts a byte, the low half first, and any spare half holds filler.
 *
 * Tensors are in host memory and start at data + byte_offset. Strides count elements and are never
 * null above rank 0. Outputs arrive shaped and allocated. Every attribute is always present. An
 * absent optional input has null data and ndim -1. */
typedef struct opfuzz_call {
  const char* op;
  const DLTensor* inputs;
  size_t num_inputs;
  const DLTensor* outputs;
  size_t num_outputs;
  const opfuzz_attribute* attributes;
  size_t num_attributes;
  /* The plugin's own slot, null on an instance's first call. Within an instance the kernel, types
   * and constant operands are fixed; shapes, pointers and attributes may change. */
  void** state;
  char* message; /* Room for the reason behind a status other than OPFUZZ_OK. */
  size_t message_size;
  const char* kernel; /* The manifest's name for the kernel; the operator's name under [ops]. */
  opfuzz_shape* inferred_shapes; /* One per output. A reported shape that is wrong is a finding. */
  const char* const* types;      /* "f32" or "q4_0", for each input and then each output. */
  /* Poisoned memory that ends at a guard page and lasts as long as the instance, as for packed
   * weights. A write beside it is a finding. Null if there is none, or after 256 requests. */
  void* (*allocate)(const struct opfuzz_call* call, size_t bytes, size_t alignment);
} opfuzz_call;

/* The entry points are exported even under -fvisibility=hidden. */
#pragma GCC visibility push(default)

/* TOML that names the plugin's operators, their limits and its arithmetic. */
const char* opfuzz_manifest(void);

opfuzz_status opfuzz_run(const opfuzz_call* call);

/* Optional: frees what the plugin left in an instance's slot. */
void opfuzz_release(void* state);
/* Optional: lists the plugin's own block types. */
const opfuzz_encoding* opfuzz_encodings(size_t* count);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
