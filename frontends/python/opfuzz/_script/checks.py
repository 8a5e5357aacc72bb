"""The assertions that fail, for each kind of finding. A crash or an exception needs none."""

from .draft import Draft
from .records import Operand

# Memory that is longer has strides past 2^31, and opfuzz does not watch its gaps either.
_MOST_WATCHED = 1 << 26


def memory_checks(
    draft: Draft, tensors: dict[str, Operand], written: set[str]
) -> tuple[list[str], list[str]]:
    """The statements for before the call, and for after it."""
    if draft.kind not in ("input_modified", "out_of_bounds"):
        return [], []
    watched = {name: each for name, each in tensors.items() if each["length"] < _MOST_WATCHED}
    contents = [f"{draft.part('contents')}({name})" for name in watched]
    after = []
    for number, (name, operand) in enumerate(watched.items()):
        geometry = f"{operand['shape']}, {operand['strides']}, {operand['start']}"
        own = f"{draft.part('offsets')}({geometry})" if name in written else "[]"
        after.append(f"{draft.part('check_memory')}(before[{number}], {contents[number]}, {own})")
        after.append(f"assert {name}.shape == {operand['shape']}")
    return [f"before = [{', '.join(contents)}]"], after


def result_checks(draft: Draft, inputs: list[str], outputs: list[Operand]) -> list[str]:
    """They look at the list `results`, and for aliasing at the `earlier` ones."""
    failed = draft.failed
    if draft.kind == "wrong_shape":
        shapes = [each["shape"] for each in outputs]
        return [f"assert [tuple(each.shape) for each in results] == {shapes}"]
    if draft.kind == "wrong_type":
        types = ", ".join(draft.dtype(each["dtype"]) for each in outputs)
        checks = [f"assert [each.dtype for each in results] == [{types}]"]
        if draft.framework == "torch":
            checks.append("assert all(type(each) is torch.Tensor for each in results)")
            checks.append(f"assert all(each.device == {inputs[0]}.device for each in results)")
        return checks
    if draft.kind == "aliasing":
        address = draft.part("address")
        return [
            f"earlier += [{', '.join(inputs)}]",
            "for each in results:",
            f"    assert {address}(each) not in map({address}, earlier), 'it shares memory'",
            "    earlier.append(each)",
        ]
    if failed["accepted"] is None:
        return []
    element = f"results[{failed['output']}].reshape(-1)[{failed['position']}].item()"
    return [f"{draft.part('check_element')}({element}, {failed['accepted']})"]
