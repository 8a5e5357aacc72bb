"""The frameworks' tensors and types as source, with exact bits."""

import base64
import sys
import zlib
from typing import Any

from .namespace import Namespace, NoScript

_MOST_BYTES = 16 << 20


def _bytes(data: bytes, names: Namespace) -> str:
    if len(data) > _MOST_BYTES:
        raise NoScript("the kernel refers to a tensor of over 16 MiB")
    if len(data) <= 256:
        return f'bytearray.fromhex("{data.hex()}")'
    text = base64.b64encode(zlib.compress(data)).decode()
    packed = f'{names.module("base64")}.b64decode("{text}")'
    return f"bytearray({names.module('zlib')}.decompress({packed}))"


def _of_torch(value: Any, torch: Any, names: Namespace) -> str | None:
    if isinstance(value, torch.dtype | torch.Size | torch.memory_format):
        return names.module("torch") + str(value).removeprefix("torch")
    if isinstance(value, torch.device):
        return f'{names.module("torch")}.device("{value}")'
    if not isinstance(value, torch.Tensor):
        return None
    module, shape = names.module("torch"), tuple(value.shape)
    text = f"{module}.empty({shape}, dtype={value.dtype})"
    if value.numel() > 0:
        flat = value.detach().cpu().contiguous().view(-1).view(torch.uint8)
        data = _bytes(bytes(flat[: _MOST_BYTES + 1].tolist()), names)
        text = f"{module}.frombuffer({data}, dtype={value.dtype}).view({shape})"
    if not value.is_cpu:
        text += f'.to("{value.device}")'
    if isinstance(value, torch.nn.Parameter):
        return f"{module}.nn.Parameter({text}, {value.requires_grad})"
    return text


def numpy_type(name: str, names: Namespace) -> str:
    is_own = hasattr(sys.modules["numpy"], name)
    return f"{names.module('numpy', 'np') if is_own else names.module('ml_dtypes')}.{name}"


def _of_numpy(value: Any, numpy: Any, names: Namespace) -> str | None:
    if isinstance(value, numpy.dtype):
        return f"{names.module('numpy', 'np')}.dtype({numpy_type(value.name, names)})"
    if not isinstance(value, numpy.ndarray | numpy.generic):
        return None
    data, dtype = _bytes(value.tobytes(), names), numpy_type(value.dtype.name, names)
    text = f"{names.module('numpy', 'np')}.frombuffer({data}, {dtype})"
    return text + ("[0]" if isinstance(value, numpy.generic) else f".reshape({value.shape})")


def array_expression(value: Any, names: Namespace) -> str | None:
    torch, numpy, jax = (sys.modules.get(name) for name in ("torch", "numpy", "jax"))
    if jax and numpy and isinstance(value, jax.Array):
        array = _of_numpy(numpy.asarray(value), numpy, names)
        return f"{names.module('jax.numpy', 'jnp')}.asarray({array})"
    text = _of_torch(value, torch, names) if torch else None
    return text or (_of_numpy(value, numpy, names) if numpy else None)
