"""Further elementary functions and activations, and remainders."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_common import FLOATS, NUMBERS, kernel

# An attribute is an f32, and these constants are not.
ROUNDED_ATTRIBUTES = {"f64": {"compute": "f32"}}


@kernel("tan", dtypes=FLOATS)
def tan(x: Tensor) -> Tensor:
    return torch.tan(x)


@kernel("asin", dtypes=FLOATS)
def asin(x: Tensor) -> Tensor:
    return torch.asin(x)


@kernel("acos", dtypes=FLOATS)
def acos(x: Tensor) -> Tensor:
    return torch.acos(x)


@kernel("atan", dtypes=FLOATS)
def atan(x: Tensor) -> Tensor:
    return torch.atan(x)


@kernel("sinh", dtypes=FLOATS)
def sinh(x: Tensor) -> Tensor:
    return torch.sinh(x)


@kernel("cosh", dtypes=FLOATS)
def cosh(x: Tensor) -> Tensor:
    return torch.cosh(x)


@kernel("asinh", dtypes=FLOATS)
def asinh(x: Tensor) -> Tensor:
    return torch.asinh(x)


@kernel("acosh", dtypes=FLOATS)
def acosh(x: Tensor) -> Tensor:
    return torch.acosh(x)


@kernel("atanh", dtypes=FLOATS)
def atanh(x: Tensor) -> Tensor:
    return torch.atanh(x)


@kernel("log2", dtypes=FLOATS)
def log2(x: Tensor) -> Tensor:
    return torch.log2(x)


@kernel("log10", dtypes=FLOATS)
def log10(x: Tensor) -> Tensor:
    return torch.log10(x)


@kernel("exp2", dtypes=FLOATS)
def exp2(x: Tensor) -> Tensor:
    return torch.exp2(x)


@kernel("trunc", dtypes=FLOATS)
def trunc(x: Tensor) -> Tensor:
    return torch.trunc(x)


@kernel("atan2", dtypes=FLOATS)
def atan2(a: Tensor, b: Tensor) -> Tensor:
    return torch.atan2(a, b)


@kernel("sign", dtypes=NUMBERS)
def sign(x: Tensor) -> Tensor:
    return torch.sign(x)


@kernel("mod", dtypes=NUMBERS)
def mod(a: Tensor, b: Tensor, fmod: bool) -> Tensor:
    return torch.fmod(a, b) if fmod else torch.remainder(a, b)


@kernel("erfc", dtypes=FLOATS)
def erfc(x: Tensor) -> Tensor:
    return torch.erfc(x)


@kernel("mish", dtypes=FLOATS)
def mish(x: Tensor) -> Tensor:
    return F.mish(x)


@kernel("softsign", dtypes=FLOATS)
def softsign(x: Tensor) -> Any:
    return F.softsign(x)


@kernel("log_sigmoid", dtypes=FLOATS)
def log_sigmoid(x: Tensor) -> Tensor:
    return F.logsigmoid(x)


@kernel(
    "hardsigmoid",
    dtypes=FLOATS,
    attributes={"alpha": [1 / 6], "beta": [0.5]},
    numerics=ROUNDED_ATTRIBUTES,
)
def hardsigmoid(x: Tensor) -> Tensor:
    return F.hardsigmoid(x)


# F.selu is this call, with its two constants.
@kernel("selu", dtypes=FLOATS)
def selu(x: Tensor, alpha: float, gamma: float) -> Any:
    return torch.ops.aten.elu(x, alpha, gamma)


# F.prelu is this call, once it has given the slope the rank of x.
@kernel("prelu", dtypes=FLOATS)
def prelu(x: Tensor, slope: Tensor) -> Any:
    return torch.ops.aten._prelu_kernel(x, slope)
