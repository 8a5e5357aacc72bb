"""The names of types, in opfuzz and in the frameworks."""

from ._core import Error

# PyTorch, JAX and ml_dtypes all use these names.
FRAMEWORK_NAMES = {
    "f64": "float64",
    "f32": "float32",
    "f16": "float16",
    "bf16": "bfloat16",
    "f8e4m3": "float8_e4m3fn",
    "f8e5m2": "float8_e5m2",
    "f8e4m3fnuz": "float8_e4m3fnuz",
    "f8e5m2fnuz": "float8_e5m2fnuz",
    "i64": "int64",
    "i32": "int32",
    "i8": "int8",
    "u8": "uint8",
    "bool": "bool",
}
OWN_NAMES = {theirs: ours for ours, theirs in FRAMEWORK_NAMES.items()}


def type_label(dtype: object) -> str:
    """ "f16" for `torch.float16` or "float16", and "f32-f16" for a pair of types."""
    if isinstance(dtype, tuple):
        return "-".join(map(type_label, dtype))
    if isinstance(dtype, str):
        word = dtype.strip().lower()
        return OWN_NAMES.get(word, word)
    name = str(getattr(dtype, "__name__", dtype)).removeprefix("torch.").rstrip("_")
    if name not in OWN_NAMES:
        raise Error(f"{dtype!r} is not one of the types {', '.join(FRAMEWORK_NAMES)}")
    return OWN_NAMES[name]
