"""Traces a reference before any case is drawn, to fail early and to learn what it takes."""

import functools
import math
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from opfuzz._core import Error, formulas
from opfuzz.tracing.recorder import record, trace
from opfuzz.tracing.reference import Reference, Shape
from opfuzz.tracing.symbols import Notes, Symbol, label_of

# Packs' ranks and extents. Every one of the first few is traced, since Python code may branch on
# shapes. The others are for references that take few shapes.
_USUAL = [(1, (8,)), (2, (2, 3, 5, 7)), (0, (1,)), (1, (256, 2, 2, 2)), (1, (2, 256, 2, 2))]
_FURTHER = [(rank, (n,)) for n in (4, 6, 2, 3, 12, 16, 32, 64, 128) for rank in (1, 2, 3, 4)]


def _samples(signature: str, plans: Sequence[tuple[int, Shape]]) -> Iterator[list[Shape]]:
    for rank, extents in plans:
        try:
            shapes = formulas.sample_shapes(signature, rank, extents)
        except formulas.InvalidCase:
            continue
        if all(len(shape) <= 6 for shape in shapes):
            yield shapes


def _check_outputs(reference: Reference, results: Sequence[Symbol], result_dtype: str) -> None:
    _, outputs = formulas.operands_of(reference.signature)
    *_, is_variadic = outputs[-1]
    subject = f"reference '{reference.name}' returns"
    if len(results) < len(outputs) or (len(results) > len(outputs) and not is_variadic):
        raise Error(
            f"{subject} {len(results)} of the {len(outputs)} outputs in '{reference.signature}'"
        )
    for position, result in enumerate(results):
        name, fixed, *_ = outputs[min(position, len(outputs) - 1)]
        actual, stated = label_of(result.dtype), fixed or result_dtype
        if actual != stated:
            raise Error(
                f"{subject} {actual} where its signature has {stated}. "
                f"Cast the result, or write '{name}: {actual}' in the signature"
            )


def _rehearse(reference: Reference, label: str, notes: Notes) -> None:
    """Raises an Error unless the reference traces, on some shapes, for this type label."""
    dtype, _, result = label.lower().partition("-")
    result = result or dtype
    inputs, _ = formulas.operands_of(reference.signature)
    dtypes = [fixed or (result if to else dtype) for _, fixed, to, _ in inputs]
    rejections = []

    def observe(recording: formulas.Recording) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The user did not choose these shapes.
            _check_outputs(reference, trace(reference.function, recording, notes), result)
        notes.has_indices |= recording.has_indices
        notes.largest_step = max(notes.largest_step, recording.largest_step)

    def traces(shapes: Sequence[Shape]) -> bool:
        try:
            formulas.rehearse(observe, list(zip(dtypes, shapes, strict=True)), result)
        except formulas.InvalidCase as error:
            rejections.append(f"For {', '.join(str(list(shape)) for shape in shapes)}: {error}")
            return False
        return True

    known = [reference.sample_shapes] if reference.sample_shapes else []
    usual = [traces(shapes) for shapes in (*known, *_samples(reference.signature, _USUAL))]
    if not any(usual) and not any(map(traces, _samples(reference.signature, _FURTHER))):
        raise Error(
            f"reference '{reference.name}' fails in {label} on every shape that was tried for "
            f"'{reference.signature}'. If it needs certain extents, write them in the signature. "
            + "".join(rejections[:1])
        )


def implied_keys(reference: Reference, dtypes: Sequence[str] | None) -> dict[str, Any]:
    notes = Notes()
    for label in dtypes or ("f32", "bf16", "f16", "f64", "i64", "i32", "i8", "u8", "bool"):
        try:
            _rehearse(reference, label, notes)
            break
        except Error:
            continue  # `register` reports it, if the user asks for this type.
    # Whether PyTorch defines a call on no elements varies from one function to the next.
    keys: dict[str, Any] = {"empty": False}
    inputs, _ = formulas.operands_of(reference.signature)
    if notes.needs_finite:
        keys["values"] = "finite"
    if notes.limits:
        keys["inputs"] = {
            inputs[min(position, len(inputs) - 1)][0]: {"values": list(limit)}
            for position, limit in notes.limits.items()
        }
    if notes.has_running_means:
        keys["numerics"] = {"means": "running"}
    return keys


class Registration:
    """Keeps a reference registered as an operator."""

    def __init__(self, reference: Reference, dtypes: Sequence[str]) -> None:
        notes = Notes()
        for label in dtypes:
            _rehearse(reference, label, notes)
        self._record = functools.partial(record, reference.function)
        inputs, _ = formulas.operands_of(reference.signature)
        hints = [
            notes.hints.get(position, (-math.inf, math.inf)) for position in range(len(inputs))
        ]
        self._operator = formulas.TracedOperator(
            reference.name,
            reference.signature,
            self._record,
            hints,
            notes.has_indices,
            notes.largest_step,
        )
