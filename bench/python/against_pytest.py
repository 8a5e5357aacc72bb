"""opfuzz beside the usual pytest loop, in elements judged a second. See docs/performance.md.

Both get the same shapes and run on one thread. Both are timed by the processor time that they use,
workers included.
"""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.nn import functional

import opfuzz

SECONDS = 1
Shape = tuple[int, ...]


@dataclass
class Subject:
    operator: Any
    kernel: Callable[..., torch.Tensor]
    # The inputs' shapes, from a number of rows and their length.
    shapes: Callable[[int, int], list[Shape]]
    keywords: dict[str, Any] = field(default_factory=dict)


def softmax(x: torch.Tensor) -> torch.Tensor:
    return torch.softmax(x, -1)


def swiglu(gate: torch.Tensor, up: torch.Tensor) -> torch.Tensor:
    return functional.silu(gate) * up


def layer_norm(x: torch.Tensor, scale: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return functional.layer_norm(x, scale.shape, scale, bias)


SUBJECTS = [
    Subject("add", torch.add, lambda m, n: [(m, n), (m, n)], {"broadcast": False}),
    Subject(
        "swiglu", swiglu, lambda m, n: [(m, n), (m, n)], {"numerics": {"intermediates": "stored"}}
    ),
    Subject("softmax", softmax, lambda m, n: [(m, n)], {"attributes": {"axis": [-1]}}),
    Subject(
        "layer_norm",
        layer_norm,
        lambda m, n: [(m, n), (n,), (n,)],
        {"attributes": {"epsilon": [1e-5], "axis": [-1]}, "values": [-1000, 1000]},
    ),
]


def processor_seconds() -> float:
    return sum(os.times()[:4])


def loop_rate(subject: Subject, dtype: torch.dtype, rows: int, length: int) -> float:
    start, elements = processor_seconds(), 0
    while (seconds := processor_seconds() - start) < SECONDS:
        for _ in range(max(1, 10_000 // (rows * length))):
            inputs = [torch.randn(shape, dtype=dtype) for shape in subject.shapes(rows, length)]
            expected = subject.kernel(*(each.double() for each in inputs)).to(dtype)
            torch.testing.assert_close(subject.kernel(*inputs), expected, atol=0.1, rtol=0.1)
            elements += expected.numel()
    return elements / seconds


def opfuzz_rate(subject: Subject, dtype: torch.dtype, rows: int, length: int) -> float:
    size = rows * length
    start = processor_seconds()
    with tempfile.TemporaryDirectory() as corpus:
        report = opfuzz.check(
            subject.kernel,
            subject.operator,
            dtypes=[dtype],
            elements=(size, size),
            min_rank=2,
            max_rank=2,
            dims={"last": [length]},
            cases=min(10_000, 60_000_000 // size),
            profile="torch-cpu",
            jobs=1,
            corpus=corpus,
            quiet=True,
            **subject.keywords,
        )
    if not report:
        raise SystemExit(str(report))
    return float(report.elements) / (processor_seconds() - start)


def main() -> None:
    torch.set_num_threads(1)
    print(f"{'operator':12}{'type':10}{'elements':>10}{'loop':>12}{'opfuzz':>12}{'ratio':>7}")
    for subject in SUBJECTS:
        for dtype in (torch.float32, torch.bfloat16):
            for rows, length in ((4, 64), (256, 4096)):
                theirs = loop_rate(subject, dtype, rows, length)
                ours = opfuzz_rate(subject, dtype, rows, length)
                name = str(dtype).removeprefix("torch.")
                print(
                    f"{subject.operator:12}{name:10}{rows * length:>10,}"
                    f"{theirs:>12.3g}{ours:>12.3g}{ours / theirs:>7.2f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
