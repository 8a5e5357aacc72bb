"""Answers each ATen call of a reference: with a rule, as a view, or as the calls it is made of."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch._ops import OpOverload

from opfuzz._core import formulas
from opfuzz.tracing.aten import RULES
from opfuzz.tracing.storage import Storage, view_of
from opfuzz.tracing.symbols import Concrete, Symbol, Untraceable, constant, current

_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
_UNMARKED_VIEWS = {"_unsafe_view", "unsafe_split", "unsafe_split_with_sizes"}
_READS_VALUES = {"_local_scalar_dense", "equal", "allclose", "nonzero", "masked_select"}


@dataclass(frozen=True)
class _Call:
    """What is known of an overload before its arguments are."""

    name: str
    rule: Callable[..., Any] | None
    is_in_place: bool
    is_composite: bool
    is_view: bool
    is_random: bool
    #: Whether running it again on real tensors gives its values, and changes nothing.
    is_pure: bool


@functools.cache
def _classify(overload: OpOverload) -> _Call:
    name = overload.overloadpacket.__name__
    is_in_place = overload._schema.is_mutable and name.endswith("_")
    rule_name = name.replace("__i", "__") if name.startswith("__") else name.removesuffix("_")
    is_random = torch.Tag.nondeterministic_seeded in overload.tags
    return _Call(
        name=name,
        rule=RULES.get(rule_name if is_in_place else name)
        if overload.namespace == "aten"
        else None,
        is_in_place=is_in_place,
        is_composite=overload.has_kernel_for_dispatch_key(_COMPOSITE),
        is_view=overload.is_view
        or torch.Tag.inplace_view in overload.tags
        or name in _UNMARKED_VIEWS,
        is_random=is_random,
        is_pure=not overload._schema.is_mutable and not is_random and "empty" not in name,
    )


def _mapped(kind: type, change: Callable[[Any], Any], argument: Any) -> Any:
    if isinstance(argument, kind):
        return change(argument)
    if isinstance(argument, list | tuple):
        return [_mapped(kind, change, item) for item in argument]
    return argument


def _concrete(
    overload: OpOverload, args: list[Any], kwargs: dict[str, Any], operands: list[Symbol]
) -> Concrete | None:
    """How to run the call for real, if that is exact and its operands' values can be had."""
    sources = [x.concrete for x in operands if x.concrete and not x.dtype.is_floating_point]
    if len(sources) < len(operands):
        return None

    def evaluate() -> Any:
        real = functools.partial(_mapped, Symbol, lambda x: x.concrete.evaluate())
        keywords = {key: real(value) for key, value in kwargs.items() if key != "device"}
        return overload(*real(args), **keywords)

    return Concrete(evaluate, frozenset().union(*(source.inputs for source in sources)))


class Dispatcher:
    """A dispatch mode. PyTorch's base class for those would import its compiler."""

    def __init__(self) -> None:
        self.storage = Storage()

    def __enter__(self) -> None:
        torch._C._push_on_torch_dispatch_stack(self)  # type: ignore[arg-type]

    def __exit__(self, *exception: object) -> None:
        torch._C._pop_torch_dispatch_stack(None)

    def __torch_dispatch__(
        self, overload: OpOverload, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        call, kwargs = _classify(overload), kwargs or {}
        if call.rule is None and call.is_composite:
            with self:
                return overload._op_dk(_COMPOSITE, *args, **kwargs)
        with torch._C._DisableTorchDispatch():
            if call.is_view:
                return self._view(overload, call, args, kwargs)
            return self._compute(overload, call, args, kwargs)

    def _view(self, overload: OpOverload, call: _Call, args: Any, kwargs: Any) -> Any:
        if call.name in ("set_", "resize_", "resize_as_"):
            raise Untraceable(f"{overload} has no formula")
        base = args[0]
        if call.name == "detach" and current.recording.is_for_gradient:
            x = self.storage.read(base)
            return self.storage.new_tensor(x.moved(formulas.detached(x.raw)))
        try:
            geometry = overload(*args, **kwargs)
        except RuntimeError:
            if call.name != "view" or base.is_contiguous():
                raise
            # Results are dense here, while PyTorch's may keep an order in which this view works.
            base = self.storage.new_tensor(self.storage.read(base))
            geometry = overload(base, *args[1:], **kwargs)
        if call.is_in_place:
            return base
        return _mapped(torch.Tensor, functools.partial(view_of, base), geometry)

    def _compute(self, overload: OpOverload, call: _Call, args: Any, kwargs: Any) -> Any:
        operands: list[Symbol] = []

        def read(tensor: torch.Tensor) -> Symbol:
            operands.append(self.storage.read(tensor))
            return operands[-1]

        target = args[0] if call.is_in_place else kwargs.pop("out", None)
        symbols = _mapped(torch.Tensor, read, args)
        keywords = {key: _mapped(torch.Tensor, read, value) for key, value in kwargs.items()}
        concrete = _concrete(overload, symbols, keywords, operands) if call.is_pure else None
        if call.rule is None:
            return self._fold(overload, call, operands, concrete)
        try:
            result = call.rule(*symbols, **keywords)
        except (TypeError, AttributeError) as error:
            raise Untraceable(f"{overload} has no formula for these arguments: {error}") from error
        except Untraceable as error:
            raise Untraceable(f"{overload}: {error}") from None
        if target is not None:
            if not torch.can_cast(result.dtype, target.dtype):
                raise RuntimeError(f"{result.dtype} cannot be written to {target.dtype}")
            self.storage.write(target, result)
            return target
        if isinstance(result, tuple):
            return tuple(map(self.storage.new_tensor, result))
        if not result.dtype.is_floating_point and result.concrete is None:
            result.concrete = concrete
        return self.storage.new_tensor(result, is_written="empty" not in call.name)

    def _fold(
        self, overload: OpOverload, call: _Call, operands: list[Symbol], concrete: Concrete | None
    ) -> Any:
        """A call on constants needs no rule, if no rounding can change its result."""
        if call.name == "_local_scalar_dense":
            source = operands[0].concrete
            if source and not source.inputs:
                return source.evaluate().item()
        elif concrete and not concrete.inputs and overload.namespace == "aten":
            result: Any = concrete.evaluate()
            parts = result if isinstance(result, tuple | list) else [result]
            if not any(isinstance(x, torch.Tensor) and x.is_floating_point() for x in parts):
                return _mapped(torch.Tensor, lambda x: self.storage.new_tensor(constant(x)), result)
        if call.name in _READS_VALUES:
            raise Untraceable(
                f"{overload} makes control flow or a shape depend on values. Use torch.where"
            )
        if call.is_random:
            raise Untraceable(f"{overload} is random. For dropout, call eval() on both modules")
        raise Untraceable(f"{overload} has no formula")
