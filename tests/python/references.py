"""References of the kinds that kernel benchmarks use, each with its inputs."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.nn.functional as F
from torch import nn

from opfuzz.tracing import operator


@dataclass
class Entry:
    reference: Callable[..., Any]
    #: Shapes of float tensors, and other arguments as they are. None if it has a signature.
    examples: list[Any] | None = None
    keys: dict[str, Any] = field(default_factory=dict)

    def example_inputs(self):
        if self.examples is None:
            return None
        return [torch.randn(x) if isinstance(x, tuple) else x for x in self.examples]

    def one_shape(self):
        """Keys for a compiler, which would take seconds for each further shape."""
        if self.examples is not None:
            return {"example_inputs": self.example_inputs(), "shapes": "fixed"}
        names = re.findall("[a-z]+", " ".join(re.findall(r"\[.*?\]", self.reference.signature)))
        # Rows of 37 pass a vector's width, and leave a tail.
        extents = {"rows": 5, "dims": 37, "m": 5, "b": 2, "h": 2, "t": 9, "d": 10, "k": 19}
        keys = {"dims": {name: [extents.get(name, 37)] for name in names}}
        return keys | ({"min_rank": 2, "max_rank": 2} if "..." in self.reference.signature else {})


REFERENCES: dict[str, Entry] = {}


def listed(signature, **keys):
    def add(function):
        REFERENCES[function.__name__] = Entry(operator(signature)(function), keys=keys)
        return function

    return add


def module(name, model, *examples, **keys):
    REFERENCES[name] = Entry(model, list(examples), keys)


ELEMENTWISE = "x[dims...] -> y"
GATED = "gate[dims...], up[dims...] -> y"
ROWS = "x[rows..., n] -> y"
PAIRS = "x[m, n], target[m, n] -> loss"

# These keep clear of PyTorch's own bugs, which docs/python-references.md lists.
NO_HUGE_VALUES = {"values": [-1e15, 1e15]}
NARROW_SUMS = {"numerics": {dtype: {"accumulate": dtype} for dtype in ("f16", "bf16")}}

# Norms


@listed("x[rows..., n], weight[n] -> y")
def llama_rms_norm(x, weight):
    wide = x.float()
    wide = wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)
    return weight * wide.to(x.dtype)


@listed("x[rows..., n], weight[n] -> y")
def gemma_rms_norm(x, weight):
    return (F.rms_norm(x.float(), x.shape[-1:], eps=1e-6) * (1.0 + weight.float())).type_as(x)


@listed("x[rows..., n], residual[rows..., n], weight[n] -> y, total")
def add_rms_norm(x, residual, weight):
    total = x + residual
    return F.rms_norm(total, weight.shape, weight, 1e-5), total


@listed("x[rows..., n], residual[rows..., n], weight[n], bias[n] -> y", **NO_HUGE_VALUES)
def add_layer_norm(x, residual, weight, bias):
    return F.layer_norm(x + residual, weight.shape, weight, bias)


@listed("x[rows..., n], weight[n], bias[n] -> y")
def spelled_out_layer_norm(x, weight, bias):
    variance, mean = torch.var_mean(x.float(), dim=-1, keepdim=True, correction=0)
    return ((x - mean) / torch.sqrt(variance + 1e-5) * weight + bias).to(x.dtype)


@listed("x[b, t, n], shift[b, n], scale[b, n] -> y", **NO_HUGE_VALUES)
def adaptive_layer_norm(x, shift, scale):
    return F.layer_norm(x, x.shape[-1:], eps=1e-6) * (1 + scale[:, None]) + shift[:, None]


@listed(ROWS)
def l2_normalize(x):
    return F.normalize(x, dim=-1)


@listed(ROWS)
def l1_normalize(x):
    return x / x.abs().sum(-1, keepdim=True)


@listed("x[rows..., n], alpha[1], weight[n], bias[n] -> y")
def dynamic_tanh(x, alpha, weight, bias):
    return weight * torch.tanh(alpha * x) + bias


@listed("x[m, 2*n] -> y")
def row_deviation(x):
    return x.std(dim=1)


# Activations


@listed(GATED)
def swiglu_product(gate, up):
    return F.silu(gate) * up


@listed(GATED)
def geglu_product(gate, up):
    return F.gelu(gate, approximate="tanh") * up


@listed("x[rows..., 2*n] -> y")
def silu_and_mul(x):
    gate, up = x.chunk(2, dim=-1)
    return F.silu(gate) * up


@listed("x[rows..., 2*n] -> y")
def clamped_swiglu(x):
    gate, up = x[..., ::2].clamp(max=7.0), x[..., 1::2].clamp(-7.0, 7.0)
    return (up + 1) * (gate * torch.sigmoid(1.702 * gate))


@listed(ELEMENTWISE)
def spelled_out_gelu(x):
    inner = math.sqrt(2.0 / math.pi) * (x + 0.044715 * torch.pow(x, 3.0))
    return 0.5 * x * (1.0 + torch.tanh(inner))


@listed("x[rows..., n], bias[n] -> y")
def bias_gelu(x, bias):
    return F.gelu(x + bias)


@listed(ELEMENTWISE)
def squared_relu(x):
    return torch.square(F.relu(x))


@listed(ELEMENTWISE)
def soft_cap(x):
    y = x / 30.0
    y.tanh_()
    y *= 30.0
    return y


@listed("x[dims...] -> mish, selu, softplus, log_sigmoid")
def smooth_activations(x):
    return F.mish(x), F.selu(x), F.softplus(x, beta=2), F.logsigmoid(x)


@listed("x[dims...] -> swish, sigmoid, tanh, leaky, sign")
def piecewise_activations(x):
    return F.hardswish(x), F.hardsigmoid(x), F.hardtanh(x), F.leaky_relu(x, 0.2), F.softsign(x)


# Softmax, attention and positions


@listed("x[rows..., n], mask[rows..., n]: bool -> y")
def scaled_masked_softmax(x, mask):
    return torch.softmax((x * 0.125).masked_fill(mask, -10000.0), dim=-1)


@listed(ROWS)
def spelled_out_softmax(x):
    weights = torch.exp(x.float() - x.float().max(dim=-1, keepdim=True).values)
    return (weights / weights.sum(dim=-1, keepdim=True)).to(x.dtype)


@listed("q[b, h, t, d], k[b, h, t, d], v[b, h, t, d] -> y")
def causal_attention(q, k, v):
    scores = q @ k.transpose(-2, -1) / math.sqrt(q.size(-1))
    future = torch.ones(scores.shape[-2:], dtype=torch.bool, device=q.device).triu(1)
    weights = torch.softmax(scores.masked_fill(future, -math.inf), -1, dtype=torch.float32)
    return weights.to(v.dtype) @ v


@listed("q[b, 2*h, t, d], k[b, h, s, d], v[b, h, s, d] -> y", **NO_HUGE_VALUES)
def grouped_attention(q, k, v):
    return F.scaled_dot_product_attention(q, k, v, enable_gqa=True)


@listed("x[b, h, t, 2*d], cos[t, 2*d], sin[t, 2*d] -> y")
def rotate_half_rope(x, cos, sin):
    half = x.shape[-1] // 2
    return x * cos + torch.cat((-x[..., half:], x[..., :half]), dim=-1) * sin


@listed("x[b, t, 2*d], cos[t, d], sin[t, d] -> y")
def interleaved_rope(x, cos, sin):
    y = torch.empty_like(x)
    even, odd = x[..., 0::2], x[..., 1::2]
    y[..., 0::2] = even * cos - odd * sin
    y[..., 1::2] = odd * cos + even * sin
    return y


@listed("x[t, 2*d], positions[t]: i64, cache[p, 2*d] -> y")
def cached_rope(x, positions, cache):
    cos, sin = cache.index_select(0, positions).chunk(2, dim=-1)
    first, second = x.chunk(2, dim=-1)
    return torch.stack((first * cos - second * sin, second * cos + first * sin), -1).flatten(-2)


@listed("tokens[b, t]: i64, table[v, n], places[t, n] -> y")
def token_embedding(tokens, table, places):
    return (
        F.embedding(tokens, table) * math.sqrt(table.shape[1]) + places[torch.arange(len(places))]
    )


# Losses


@listed(PAIRS)
def mean_squared_error(x, target):
    return F.mse_loss(x, target)


@listed("x[m, n], target[m, n] -> l1, huber, smooth_l1")
def robust_losses(x, target):
    return F.l1_loss(x, target), F.huber_loss(x, target, delta=0.5), F.smooth_l1_loss(x, target)


@listed(PAIRS)
def hinge_loss(x, target):
    return torch.clamp(1 - x * target, min=0).mean()


@listed(PAIRS)
def binary_cross_entropy(x, target):
    return F.binary_cross_entropy(x, target)


@listed(PAIRS)
def logistic_loss(x, target):
    return F.binary_cross_entropy_with_logits(x, target)


@listed("student[m, n], teacher[m, n] -> loss", **NO_HUGE_VALUES)
def distillation_loss(student, teacher):
    logs = [F.log_softmax(x.float() / 2, dim=-1) for x in (student, teacher)]
    return F.kl_div(*logs, reduction="batchmean", log_target=True).to(student.dtype)


@listed("logits[m, classes], labels[m]: i64 -> loss: f32")
def cross_entropy(logits, labels):
    return F.cross_entropy(logits.float(), labels)


@listed("x[m, k], weight[classes, k], labels[m]: i64 -> loss: f32")
def linear_cross_entropy(x, weight, labels):
    return F.cross_entropy(F.linear(x, weight).float(), labels, label_smoothing=0.1)


@listed("logits[b, t, v], tokens[b, t]: i64 -> y: f32")
def token_log_probabilities(logits, tokens):
    picked = logits.float().gather(-1, tokens.unsqueeze(-1)).squeeze(-1)
    return picked - torch.logsumexp(logits.float(), dim=-1)


@listed("chosen[m], rejected[m] -> loss")
def preference_loss(chosen, rejected):
    return -F.logsigmoid(0.1 * (chosen - rejected)).mean()


@listed("a[m, n], b[m, n] -> y")
def cosine_similarity(a, b):
    return F.cosine_similarity(a, b, dim=1)


@listed("anchor[m, n], positive[m, n], negative[m, n] -> loss")
def triplet_loss(anchor, positive, negative):
    return F.triplet_margin_loss(anchor, positive, negative)


# Products, scans and quantization


@listed("x[rows..., k], weight[n, k], bias[n] -> y")
def linear_relu(x, weight, bias):
    return F.relu(F.linear(x, weight, bias))


@listed("a[b, i, j], c[b, j, k] -> y")
def einsum_product(a, c):
    return torch.einsum("bij,bjk->bki", a, c)


@listed("a[n, n], b[n, n] -> y")
def triangular_product(a, b):
    return torch.tril(torch.tril(a) @ torch.tril(b))


@listed("x[m, n], mask[m, n]: bool -> y")
def masked_reverse_cumsum(x, mask):
    return torch.cumsum(torch.where(mask, x, 0).flip(1), dim=1).flip(1)


@listed("x[m, n] -> q: i8, scale: f32", values="finite")
def per_token_quantize(x):
    scale = x.float().abs().amax(dim=-1, keepdim=True).clamp(min=1e-5) / 127
    return (x / scale).round().clamp(-128, 127).to(torch.int8), scale


@listed("x[m, n] -> index: i64, least")
def best_and_worst(x):
    return x.argmax(dim=1), x.min(dim=1)[0]


# Small blocks of layers


class GatedMlp(nn.Module):
    def __init__(self, width, hidden):
        super().__init__()
        self.gate = nn.Linear(width, hidden, bias=False)
        self.up = nn.Linear(width, hidden, bias=False)
        self.down = nn.Linear(hidden, width, bias=False)

    def forward(self, x):
        return self.down(F.silu(self.gate(x)) * self.up(x))


class Residual(nn.Sequential):
    def forward(self, x):
        y = super().forward(x)
        y += x
        return y


class SqueezeExcite(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.excite = nn.Linear(channels, channels)

    def forward(self, x):
        means = F.adaptive_avg_pool2d(x, 1).flatten(1)
        return x * torch.sigmoid(self.excite(means))[:, :, None, None]


IMAGES = (2, 4, 9, 10)
module("gated_mlp", GatedMlp(8, 12), (5, 8))
module(
    "feed_forward",
    Residual(nn.Linear(8, 16), nn.GELU(), nn.Dropout(0.1), nn.Linear(16, 8)).eval(),
    (2, 5, 8),
)
module(
    "conv_batch_norm_relu",
    nn.Sequential(nn.Conv2d(4, 6, 3, padding=1), nn.BatchNorm2d(6), nn.ReLU(inplace=True)).eval(),
    IMAGES,
)
module("training_batch_norm", nn.BatchNorm2d(4), IMAGES)
module("group_norm_silu", nn.Sequential(nn.GroupNorm(2, 4), nn.SiLU()), IMAGES, **NO_HUGE_VALUES)
module("instance_norm", nn.InstanceNorm2d(4), IMAGES)
module("conv_pool", nn.Sequential(nn.Conv2d(4, 4, 3, groups=2), nn.MaxPool2d(2)), IMAGES)
module(
    "causal_conv1d", nn.Sequential(nn.ZeroPad1d((3, 0)), nn.Conv1d(6, 6, 4, groups=6)), (2, 6, 11)
)
module(
    "upsampling_conv", nn.ConvTranspose2d(4, 3, 3, 2, 1, output_padding=1), IMAGES, **NARROW_SUMS
)
module("conv3d_pool", nn.Sequential(nn.Conv3d(3, 2, 2), nn.MaxPool3d(2)), (2, 3, 5, 6, 7))
module("average_pool", nn.AvgPool2d(3, 2, 1), IMAGES)
module("squeeze_excite", SqueezeExcite(4), IMAGES)
