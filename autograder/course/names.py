"""What a cell's code defines, needs and imports, found without running it."""

import ast
import contextlib
import functools
import re
import symtable
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
_DEFINITION = re.compile(r"^(?:def|class) +(\w+)", re.MULTILINE)
_MAGIC = re.compile(r"^([ \t]*)[%!].*$", re.MULTILINE)
_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass(frozen=True)
class Names:
    binds: frozenset[str] = frozenset()
    needs: frozenset[str] = frozenset()  # globals that it reads and does not bind
    defines: frozenset[str] = frozenset()  # functions and classes


def _read(parse: Callable[[str], T], source: str) -> T | None:
    """Of the cell as it is or, failing that, without its magics. None if it is not Python."""
    with warnings.catch_warnings(action="ignore"):
        for text in (source, _MAGIC.sub(r"\1pass", source)):
            with contextlib.suppress(*_UNREADABLE):
                return parse(text)
    return None


def statements(source: str) -> list[ast.stmt]:
    return _read(lambda text: ast.parse(text).body, source) or []


@functools.lru_cache(maxsize=512)
def names(source: str) -> Names:
    found = _read(lambda text: _names(symtable.symtable(text, "<cell>", "exec")), source)
    return found or Names(defines=frozenset(_DEFINITION.findall(source)))


def _names(module: symtable.SymbolTable) -> Names:
    top = module.get_symbols()
    binds = {s.get_name() for s in top if s.is_assigned() or s.is_imported()}
    reads = {s.get_name() for s in top if s.is_referenced()}
    scopes = module.get_children()
    defines = {scope.get_name() for scope in scopes} & binds
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        reads |= {s.get_name() for s in scope.get_symbols() if s.is_global()}
    return Names(frozenset(binds), frozenset(reads - binds), frozenset(defines))


def imports(source: str) -> list[str]:
    """Dotted names that may be modules: ``from a import b`` gives ``a`` and ``a.b``."""
    found = []
    for node in (node for statement in statements(source) for node in ast.walk(statement)):
        if isinstance(node, ast.Import):
            found += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            found += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return found
