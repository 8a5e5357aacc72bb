"""The statement that makes an operand again."""

import builtins
import itertools
import keyword
import math
import re
import textwrap

from .draft import Draft, Variable
from .records import Operand


def _list(items: list[str]) -> str:
    runs = [(item, len(list(group))) for item, group in itertools.groupby(items)]
    pieces = []
    for is_long, group in itertools.groupby(runs, lambda run: run[1] > 4):
        if is_long:
            pieces += [f"[{item}]*{count}" for item, count in group]
        else:
            pieces.append(f"[{', '.join(item for item, count in group for _ in range(count))}]")
    return " + ".join(pieces) or "[]"


def _device(draft: Draft) -> str:
    device = draft.kernel.declaration.device
    return "" if device == "cpu" else f", device={device!r}"


def _are_values_enough(draft: Draft, operand: Operand) -> bool:
    """Whether neither its place in memory matters, nor bits that a Python float would lose."""
    failed = draft.failed
    is_about_memory = draft.kind in ("crash", "out_of_bounds", "input_modified")
    if is_about_memory or failed["has_remarks"] or len(failed["calls"]) > 1:
        return False
    most = 2**53 if operand["dtype"] == "i64" else math.inf
    is_exact = all(abs(each) < most or math.isinf(each) for each in operand["values"])
    return operand["is_plain"] and is_exact


def _from_values(draft: Draft, operand: Operand) -> str:
    label, shape = operand["dtype"], operand["shape"]
    numbers = _list([repr(each if "f" in label else int(each)) for each in operand["values"]])
    dtype = draft.dtype(label)
    if draft.framework == "torch":
        return f"torch.tensor({numbers}, dtype={dtype}{_device(draft)}).reshape({shape})"
    return f"{draft.names.module('numpy', 'np')}.array({numbers}, {dtype}).reshape({shape})"


def _from_bits(draft: Draft, operand: Operand) -> str:
    bits = f", bits={_list([hex(each) for each in operand['bits']])}" if operand["bits"] else ""
    return (
        f"{draft.part('tensor')}({draft.dtype(operand['dtype'])}, shape={operand['shape']}, "
        f"strides={operand['strides']}, start={operand['start']}, length={operand['length']}, "
        f"filler={operand['filler']:#x}{bits}{_device(draft)})"
    )


def add_operand(draft: Draft, operand: Operand) -> Variable:
    name = re.sub(r"\W", "", operand["name"])
    is_pythons = keyword.iskeyword(name) or hasattr(builtins, name)
    name = draft.names.new_name(f"{name}_" if is_pythons else name)
    text = (_from_values if _are_values_enough(draft, operand) else _from_bits)(draft, operand)
    if draft.framework == "jax":
        text = f"{draft.names.module('jax')}.device_put({text})"
    draft.lines += textwrap.wrap(
        f"{name} = {text}",
        100,
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    return Variable(name)
