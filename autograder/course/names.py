"""What a cell's code defines, needs and imports, found without running it."""

import ast
import contextlib
import functools
import re
import symtable
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
_DEFINITION = re.compile(r"^(?:def|class) +(\w+)", re.MULTILINE)
_MAGIC = re.compile(r"^([ \t]*(?:\w+ *= *)?)(?:[%!?].*|[\w.]+\?+ *)$", re.MULTILINE)
_SETS_VARIABLE = re.compile(
    r"environ(\[.*\] *=[^=]|\.(update|setdefault))|putenv|%(set_)?env +\w+[= ]"
)
_WRITES_FILE = re.compile(r"\A\s*%%(?:write)?file +(?:-\S+ +)?(?:\./)?(\S+)")
_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass(frozen=True)
class Names:
    binds: frozenset[str] = frozenset()
    needs: frozenset[str] = frozenset()  # globals that it reads and does not bind
    defines: frozenset[str] = frozenset()  # functions and classes
    reads: frozenset[str] = frozenset()  # all the globals that it reads
    imported: frozenset[str] = frozenset()

    @property
    def written(self) -> frozenset[str]:
        """The names whose values the code itself makes."""
        return (self.binds - self.imported) | self.defines


def _read(parse: Callable[[str], T], source: str) -> T | None:
    """Of the cell as it is or, failing that, without its magics. None if it is not Python."""
    with warnings.catch_warnings(action="ignore"):
        for text in (source, _MAGIC.sub(r"\1...", source)):
            with contextlib.suppress(*_UNREADABLE):
                return parse(text)
    return None


def statements(source: str) -> list[ast.stmt]:
    return _read(lambda text: ast.parse(text).body, source) or []


def parts(source: str) -> list[str]:
    """Returns the text of each top-level statement, magics included."""
    return [text for _, text in _numbered_parts(source)]


def meaning(part: str) -> str:
    """Returns the same for two statements that differ only in layout or comments."""
    try:
        return ast.dump(ast.parse(part))
    except _UNREADABLE:  # it has a magic
        return " ".join(part.split())


def only(source: str, is_wanted: Callable[[str], object]) -> str:
    """Returns the wanted statements, as far as can be on the lines where they stood."""
    result = ""
    for line, text in _numbered_parts(source):
        if is_wanted(text):
            result += "\n" * (line - 1 - result.count("\n")) + text + "\n"
    return result


def _numbered_parts(source: str) -> Iterator[tuple[int, str]]:
    nodes, lines = statements(source), source.split("\n")
    crowded = {node.lineno for node in nodes if node.col_offset}
    for node in nodes:
        first = min(n.lineno for n in (node, *getattr(node, "decorator_list", ())))
        own = "\n".join(lines[first - 1 : node.end_lineno])
        yield first, ast.unparse(node) if {node.lineno, node.end_lineno} & crowded else own


def reach(wanted: Iterable[str], sources: Iterable[str]) -> frozenset[str]:
    """Returns ``wanted``, with every name that their statements read, at any remove."""
    known, found = [names(part) for source in sources for part in parts(source)], frozenset(wanted)
    while (more := found.union(*(n.reads for n in known if n.binds & found))) != found:
        found = more
    return found


def live_after(sources: list[str]) -> list[frozenset[str]]:
    """Returns, for each cell, the names that a later one needs before another binds them."""
    found = [frozenset[str]()]
    for later in map(names, reversed(sources[1:])):
        found.append(found[-1] - later.binds | later.needs)
    return found[::-1]


@functools.lru_cache(maxsize=2048)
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
    imported = {s.get_name() for s in top if s.is_imported() and not s.is_assigned()}
    return Names(*map(frozenset, (binds, reads - binds, defines, reads, imported)))


@functools.lru_cache(maxsize=512)
def imports(source: str) -> tuple[str, ...]:
    """Dotted names that may be modules: ``from a import b`` gives ``a`` and ``a.b``."""
    found = []
    for node in (node for statement in statements(source) for node in ast.walk(statement)):
        if isinstance(node, ast.Import):
            found += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            found += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return tuple(found)


def sets_variables(source: str) -> bool:
    """Returns whether the code may change the environment."""
    return bool(_SETS_VARIABLE.search(source))


def written_files(source: str) -> list[str]:
    """Returns the file that the cell writes with IPython's magic, if it does."""
    return _WRITES_FILE.findall(source)
