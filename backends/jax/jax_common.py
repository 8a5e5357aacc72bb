"""What all of JAX's kernels declare."""

import functools

import opfuzz

Ints = tuple[int, ...]

FLOATS = ["f64", "f32", "f16", "bf16"]
SIGNED = [*FLOATS, "i64", "i32", "i8"]
NUMBERS = [*SIGNED, "u8"]
ALL = [*NUMBERS, "f8e4m3", "f8e5m2", "bool"]

# JAX compiles for each new shape, so it is the cap on time that ends a search.
kernel = functools.partial(opfuzz.test, framework="jax", profile="jax-cpu", budget=0.1)
