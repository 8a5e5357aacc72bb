"""What all of PyTorch's kernels declare."""

import functools

import opfuzz

Ints = tuple[int, ...]

FLOATS = ["f64", "f32", "f16", "bf16"]
SIGNED = [*FLOATS, "i64", "i32", "i8"]
NUMBERS = [*SIGNED, "u8"]
ALL = [*NUMBERS, "f8e4m3", "f8e5m2", "bool"]

# There are hundreds of kernels and types, and this budget lets them all run in a few minutes.
kernel = functools.partial(opfuzz.test, profile="torch-cpu", layouts="any", budget=0.1)
