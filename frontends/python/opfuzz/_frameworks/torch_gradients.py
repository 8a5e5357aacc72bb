"""A kernel's backward pass, through autograd. Standalone scripts hold a copy of this code."""

from collections.abc import Callable
from typing import Any

import torch

from .base import Fault
from .planned_call import call_as_planned


def bytes_of(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.detach().clone(memory_format=torch.contiguous_format).view(-1).view(torch.uint8)


def run_autograd(pairs: list[tuple[Any, Any]], leaves: list[torch.Tensor]) -> tuple[Any, ...]:
    """`torch.autograd.grad` would switch off the mode that guards what a kernel allocates."""
    ends, seeds = zip(*pairs, strict=True)
    engine: Any = torch.autograd.graph._engine_run_backward
    return tuple(engine(ends, seeds, False, False, tuple(leaves), True, accumulate_grad=False))


def gradients(
    kernel: Callable[..., Any], inputs: list[Any], incoming: list[Any], plan: dict[str, Any]
) -> list[torch.Tensor | None]:
    if plan["overwrites"]:
        inputs, incoming = (
            [x if x is None else x.clone() for x in xs] for xs in (inputs, incoming)
        )
    # Two inputs in the same memory still get a gradient each.
    leaves = {i: inputs[i].detach().requires_grad_() for i in plan["wanted"]}
    tensors = [leaves.get(i, each) for i, each in enumerate(inputs)]
    if plan["in_place"]:
        tensors[0] = tensors[0].clone()
    with torch.enable_grad():
        outputs = call_as_planned(kernel, tensors, plan)
    pairs = [
        (outputs[i], g)
        for i, g in zip(plan["followed"], incoming, strict=True)
        if outputs[i].requires_grad
    ]
    if leaves and not pairs:
        raise Fault("wrong_type", "returned no result that autograd can follow")

    # The inputs and the incoming gradients lie in memory that is checked anyway.
    watched = [] if plan["overwrites"] else outputs + saved_by_functions(outputs)
    before = [bytes_of(each) for each in watched]
    found = run_autograd(pairs, list(leaves.values())) if leaves else ()
    for tensor, bits in zip(watched, before, strict=True):
        if not torch.equal(bytes_of(tensor), bits):
            shape = list(tensor.shape)
            raise Fault("input_modified", f"changed a saved tensor, of shape {shape}")

    by_input = {
        i: torch.zeros_like(x) if g is None else g
        for (i, x), g in zip(leaves.items(), found, strict=True)
    }
    # A gradient may be a view of the incoming one, which autograd copies before it adds to it.
    return [by_input[i].clone() if i in by_input else None for i in plan["returned"]]


def saved_by_functions(outputs: list[torch.Tensor]) -> list[torch.Tensor]:
    """What the `autograd.Function`s behind these results keep for their backward passes."""
    saved: list[Any] = []
    nodes: list[Any] = [each.grad_fn for each in outputs]
    seen = {None}
    while nodes:
        node = nodes.pop()
        if node not in seen:
            seen.add(node)
            saved += [*getattr(node, "saved_tensors", ()), *getattr(node, "__dict__", {}).values()]
            nodes += [parent for parent, _ in node.next_functions]
    return [x for x in saved if isinstance(x, torch.Tensor) and x.layout == torch.strided]
