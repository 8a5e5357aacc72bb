"""Copies functions and classes into a script, with the variables that they use."""

import ast
import collections
import re
from collections.abc import Callable, Mapping
from types import FunctionType, ModuleType
from typing import Any, Protocol

from . import definitions
from .namespace import TESTING, Namespace, NoScript, can_import


class _Expression(Protocol):
    def __call__(self, value: Any, may_guess: bool = True) -> str: ...


class Copier:
    def __init__(
        self, names: Namespace, expression: _Expression, named: Callable[[object, str], str]
    ) -> None:
        self._names = names
        self._expression = expression
        self._named = named
        self._variables: dict[tuple[str, int], str] = {}

    def copy(self, value: Any) -> str | None:
        """For a class, a function, or what a function's own decorators have made of it."""
        if isinstance(value, type):
            return self._copy_class(value)
        function = value
        while (inner := _wrapped_by(function)) is not None:
            function = inner
        if not isinstance(function, FunctionType):
            return None
        node = definitions.function_node(function)
        if node is None:
            raise NoScript(f"the source of {function.__name__} is not at hand")
        scope = definitions.scope_of(function)
        decorators = [] if value is function else _own_decorators(node, function)
        if value is not function and not decorators:
            return None
        if isinstance(node, ast.Lambda):
            body, arguments = node.body, node.args
            node = next(
                n for n in ast.parse("def function(): ...").body if isinstance(n, ast.FunctionDef)
            )
            node.args, node.body = arguments, [ast.Return(body)]
        node.name = self._named(value, node.name)
        node.decorator_list = []
        node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
        # Triton and torch.library read them.
        if not decorators:
            _drop_annotations(node)
        self._bind_names(node, scope, function)
        for decorator in decorators:
            self._bind_names(decorator, {**function.__globals__, **scope}, function)
        node.decorator_list = decorators
        # By value, since they may have come from names that are gone.
        named = function.__kwdefaults__ or {}
        node.args.defaults = [self._node(each) for each in function.__defaults__ or ()]
        node.args.kw_defaults = [
            self._node(named[each.arg]) if each.arg in named else None
            for each in node.args.kwonlyargs
        ]
        self._names.definitions.append(ast.unparse(ast.fix_missing_locations(node)))
        return node.name

    def _copy_class(self, cls: type) -> str | None:
        node = definitions.class_node(cls)
        if node is None:
            return None
        name, node.bases = self._named(cls, cls.__name__), []
        for method in node.body:
            if isinstance(method, ast.FunctionDef):
                _drop_annotations(method)
        methods = definitions.methods_of(cls)
        self._bind_names(
            node, collections.ChainMap(*map(definitions.scope_of, methods)), methods[0]
        )
        node.name = name
        node.bases = [self._node(base) for base in cls.__bases__ if base is not object]
        self._names.definitions.append(ast.unparse(node))
        return name

    def _node(self, value: object) -> ast.expr:
        return ast.parse(self._expression(value), mode="eval").body

    def _bind_names(self, node: ast.AST, scope: Mapping[str, object], beside: FunctionType) -> None:
        """Defines the names that come from outside the node, and renames those that clash."""
        parts = list(ast.walk(node))
        own = {each.arg for each in parts if isinstance(each, ast.arg)}
        own |= {e.id for e in parts if isinstance(e, ast.Name) and isinstance(e.ctx, ast.Store)}
        shared = [each for each in parts if isinstance(each, ast.Global | ast.Nonlocal)]
        outer = (set(scope) - own) | {n for each in shared for n in each.names if n in scope}
        for each in parts:
            root, *attributes = (
                ast.unparse(each).split(".") if isinstance(each, ast.Attribute) else [""]
            )
            if root in outer and isinstance(module := scope[root], ModuleType):
                path = ".".join([module.__name__, *attributes])
                # `import scipy.special` binds only `scipy`, but PyTorch loads most of its own.
                if can_import(path) and not re.fullmatch(r"torch\.(\w+|nn\.\w+)", path):
                    self._names.module(path)
        for each in parts:
            if isinstance(each, ast.Name) and each.id in outer and not each.id.startswith("__"):
                each.id = self._variable(each.id, scope[each.id], beside)
        for statement in shared:
            if all(name in outer for name in statement.names):
                statement.names = [self._variable(n, scope[n], beside) for n in statement.names]
                statement.__class__ = ast.Global

    def _variable(self, name: str, value: object, beside: FunctionType) -> str:
        if isinstance(value, ModuleType) and can_import(value.__name__):
            return self._names.module(value.__name__, name)
        key = (name, id(value))
        if key not in self._variables:
            text = self._value_of(name, value, beside)
            is_defined = text.isidentifier() and text not in ("None", "True", "False")
            self._variables[key] = text if is_defined else self._names.new_name(name)
            if not is_defined:
                self._names.definitions.append(f"{self._variables[key]} = {text}")
        return self._variables[key]

    def _value_of(self, name: str, value: object, beside: FunctionType) -> str:
        is_global = beside.__globals__.get(name) is value
        assigned = definitions.assigned_value(beside, name) if is_global else None
        try:
            return self._expression(value, may_guess=assigned is None)
        except NoScript:
            if assigned is None:
                raise
        # Such as a compiled function with its options, or an extension that `load_inline` builds.
        self._bind_names(
            assigned, {k: v for k, v in beside.__globals__.items() if k != name}, beside
        )
        return ast.unparse(assigned)


def _drop_annotations(node: ast.FunctionDef) -> None:
    """They may name types that exist only for a type checker."""
    for each in list(ast.walk(node)):
        if isinstance(each, ast.arg):
            each.annotation = None
        elif isinstance(each, ast.FunctionDef):
            each.returns = None
        elif isinstance(each, ast.AnnAssign) and each.value is not None:
            vars(each).update(targets=[each.target], type_comment=None)
            each.__class__ = ast.Assign  # type: ignore[assignment]


def _wrapped_by(value: object) -> object:
    is_triton = type(value).__module__.startswith("triton.runtime")
    is_custom_op = type(value).__name__ == "CustomOpDef"
    return getattr(
        value, "fn" if is_triton else "_init_fn" if is_custom_op else "__wrapped__", None
    )


def _own_decorators(node: definitions.Function, function: FunctionType) -> list[ast.expr]:
    """Those below any of opfuzz's or pytest's."""
    kept: list[ast.expr] = []
    for decorator in reversed(getattr(node, "decorator_list", [])):
        root = next(
            (
                each.id
                for each in ast.walk(getattr(decorator, "func", decorator))
                if isinstance(each, ast.Name)
            ),
            "",
        )
        if definitions.package_of(function.__globals__.get(root)) in TESTING:
            break
        kept.insert(0, decorator)
    return kept
