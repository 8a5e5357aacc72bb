"""Finds the syntax that defines a live function, class or global."""

import ast
import copy
import inspect
import linecache
from types import FunctionType, ModuleType

Function = ast.FunctionDef | ast.Lambda


def _tree_of(function: FunctionType) -> ast.Module:
    """linecache has a notebook's cells too."""
    lines = linecache.getlines(function.__code__.co_filename, function.__globals__)
    return ast.parse("".join(lines))


def _first_line(node: Function) -> int:
    decorators = node.decorator_list if isinstance(node, ast.FunctionDef) else []
    return min([node.lineno, *(each.lineno for each in decorators)])


def _is_source_of(node: ast.Lambda, function: FunctionType) -> bool:
    """Tells apart the lambdas of one line."""
    code = function.__code__
    body = node.body
    return (body.lineno, body.end_lineno, body.col_offset, body.end_col_offset) in set(
        code.co_positions()
    )


def function_node(function: FunctionType) -> Function | None:
    code = function.__code__
    nodes = [
        node
        for node in ast.walk(_tree_of(function))
        if isinstance(node, Function)
        and getattr(node, "name", "<lambda>") == code.co_name
        and _first_line(node) == code.co_firstlineno
    ]
    if len(nodes) > 1:
        nodes = [n for n in nodes if isinstance(n, ast.Lambda) and _is_source_of(n, function)]
    return copy.deepcopy(nodes[0]) if len(nodes) == 1 else None


def methods_of(cls: type) -> list[FunctionType]:
    members = [inspect.unwrap(getattr(each, "__func__", each)) for each in vars(cls).values()]
    return [m for m in members if isinstance(m, FunctionType) and m.__module__ == cls.__module__]


def class_node(cls: type) -> ast.ClassDef | None:
    """By one of its methods, since a class does not know where it was written."""
    for method in methods_of(cls):
        line = method.__code__.co_firstlineno
        for node in ast.walk(_tree_of(method)):
            if not isinstance(node, ast.ClassDef) or node.name != cls.__name__:
                continue
            if node.lineno <= line <= (node.end_lineno or line):
                return node
    return None


def assigned_value(function: FunctionType, name: str) -> ast.expr | None:
    """The last value that the top of the function's file assigns to the name."""
    values = [
        node.value
        for node in _tree_of(function).body
        if isinstance(node, ast.Assign | ast.AnnAssign)
        for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
        if isinstance(target, ast.Name) and target.id == name
    ]
    return values[-1] if values else None


def scope_of(function: FunctionType) -> dict[str, object]:
    """The values of the names that the function does not bind itself."""
    code = function.__code__
    own = {*code.co_varnames, *code.co_cellvars}
    scope = {name: value for name, value in function.__globals__.items() if name not in own}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        if name != "__class__":
            scope[name] = cell.cell_contents
    return scope


def package_of(value: object) -> str:
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return str(name).partition(".")[0]
