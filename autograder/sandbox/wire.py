"""Values as bytes, for a peer that may be hostile.

A value is a flat run of msgpack scalars in prefix order: a string is a tag that says what
follows, anything else stands for itself. msgpack's own containers are refused, so the reader
allocates nothing that it has not counted.
"""

import datetime
import functools
import itertools
import math
import numbers
import re
import sys
from collections.abc import Callable, Iterator, Mapping, MappingView, Sequence, Set
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, Protocol

import msgpack

try:
    import numpy as np
except ImportError:  # in a kernel's own environment
    np = None  # type: ignore[assignment]

MAX_BYTES = 128 * 2**20
MAX_ITEMS = 2_000_000
MAX_KEYS = 20_000  # keys other than strings can be made to collide, at quadratic cost
MAX_DEPTH = 64
MAX_INT_BYTES = 4096
_ENVELOPE = 1000  # room for the bytes and items around a reply
PUBLIC = "lib.public"

_DTYPE = re.compile(r"[<>|](b1|[iu][1248]|f(2|4|8|16)|c(8|16|32)|[US][1-9]\d{0,3})")
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_AS_TEXT = {kind.__name__: kind for kind in (Decimal, datetime.date, datetime.datetime)}
_WHOLE = {int, dict, *_COLLECTIONS.values(), *_AS_TEXT.values()}
_BIT_GENERATORS = ("PCG64", "PCG64DXSM", "SFC64", "Philox", "MT19937")


class WireError(Exception):
    """A value cannot cross."""


class Malformed(WireError):
    """The bytes are none that a ``Writer`` makes."""


class Conversion(NamedTuple):
    """A type that crossed as a plainer one. Most only lose methods; some, such as labels, more."""

    loses_meaning: bool = False
    name: str = ""


class Handles(Protocol):
    """Turns callables into references and back."""

    def refer(self, function: Callable[..., Any]) -> tuple[str, int | str]: ...
    def resolve(self, kind: str, key: int | str) -> Callable[..., Any]: ...


def is_public(module: object) -> bool:
    return isinstance(module, str) and (module + ".").startswith(PUBLIC + ".")


class Writer:
    """Encodes one message. ``generators`` lists the random generators met, in order."""

    def __init__(self, handles: Handles) -> None:
        self.handles, self.conversion = handles, Conversion()
        self.generators: list[np.random.Generator] = []

    def reply(self, *parts: Any) -> bytes:
        """Returns a reply. Its last part is the conversion, which is known only by then."""
        head = b"".join(map(msgpack.packb, ("tuple", len(parts) + 2, "str", "reply")))
        body = self.dumps(*parts)
        return head + body + self.dumps(tuple(self.conversion))

    def dumps(self, *values: Any) -> bytes:
        pack = msgpack.Packer(unicode_errors="replace").pack
        parts, size = [], 0
        self._left = MAX_ITEMS - _ENVELOPE
        for token in (token for value in values for token in self._tokens(value, 1)):
            parts.append(pack(token))
            size += len(parts[-1])
            if size > MAX_BYTES - _ENVELOPE:
                raise WireError(f"it is over the limit of {MAX_BYTES >> 20} MB for one value")
        return b"".join(parts)

    def _tokens(self, value: Any, depth: int) -> Iterator[Any]:
        self._left -= 1
        if self._left < 0:
            raise WireError(f"it is over the limit of {MAX_ITEMS:,} items outside arrays")
        if depth > MAX_DEPTH:
            raise WireError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")
        head, children = self._split(value)
        yield from head
        for child in children:
            yield from self._tokens(child, depth + 1)

    def _split(self, value: Any) -> tuple[Sequence[Any], Sequence[Any]]:
        """The tokens that open ``value``, and the values inside it."""
        if value is None or type(value) in (bool, float, bytes):
            return [value], ()
        if isinstance(value, str):
            return ["str", str.__str__(value)], ()
        if type(value) not in _WHOLE and not (np and type(value) is np.ndarray):
            self._note_conversion(value)
        if np and isinstance(value, np.ndarray | np.generic):
            return self._split_array(value)
        if isinstance(value, int):
            if -(2**63) <= value < 2**63:
                return [int(value)], ()
            if value.bit_length() >= 8 * MAX_INT_BYTES:
                raise WireError(f"it is an integer over the limit of {MAX_INT_BYTES:,} bytes")
            return ["int", value.to_bytes(value.bit_length() // 8 + 1, "big", signed=True)], ()
        if type(value) in _AS_TEXT.values():
            if getattr(value, "tzinfo", None) or getattr(value, "fold", 0):
                raise WireError("a time with a zone is not supported")
            return ["text", type(value).__name__, str(value)], ()
        if isinstance(value, numbers.Rational):
            return ["fraction"], [int(value.numerator), int(value.denominator)]
        if isinstance(value, numbers.Real):
            return [float(value)], ()
        if isinstance(value, complex):
            return ["complex", value.real, value.imag], ()
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            kind = type(value)
            return ["record"], [kind.__module__, kind.__name__, value._fields, tuple(value)]
        if isinstance(value, Mapping):
            return ["dict", len(value)], [part for pair in value.items() for part in pair]
        for name, collection in _COLLECTIONS.items():
            if isinstance(value, collection):
                return [name, len(value)], list(value)
        if np and isinstance(value, np.random.Generator):
            if value in self.generators:
                return ["same-generator", self.generators.index(value)], ()
            self.generators.append(value)
            return ["generator"], [value.bit_generator.state]
        if callable(value):
            return ["callable", *self.handles.refer(value)], ()
        if hasattr(value, "toarray"):
            return self._split_array(value.toarray())
        if hasattr(value, "__array__"):
            try:  # PyTorch gives no array of a tensor that requires a gradient
                array = np.asarray(value.detach() if hasattr(value, "detach") else value)
            except Exception as error:
                raise WireError(f"a {type(value).__name__} gives no array: {error}") from None
            return self._split_array(array)
        if isinstance(value, Iterator | Sequence | MappingView):
            return self._split(list(itertools.islice(value, MAX_ITEMS + 1)))  # type: ignore[arg-type]
        raise WireError(f"a {type(value).__name__} is not made of numbers, arrays and containers")

    def _note_conversion(self, value: Any) -> None:
        is_whole = isinstance(value, numbers.Number) or (np and isinstance(value, np.generic))
        is_generator = np and isinstance(value, np.random.Generator)
        is_function = callable(value) and not hasattr(value, "__array__")
        if not (is_whole or is_generator or is_function or hasattr(value, "_fields")):
            has_labels = hasattr(value, "keys") and not isinstance(value, Mapping)
            loses_meaning = has_labels or callable(value) or isinstance(value, Set | bytearray)
            self.conversion = max(self.conversion, Conversion(loses_meaning, type(value).__name__))

    def _split_array(self, value: Any) -> tuple[Sequence[Any], Sequence[Any]]:
        if "numpy.ma" in sys.modules and np.ma.is_masked(value):
            raise WireError("the mask of an array would be lost")
        array = np.asarray(value)
        if array.dtype == object:
            return ["objects"], [array.shape, array.ravel().tolist()]
        if not _DTYPE.fullmatch(array.dtype.str):
            raise WireError(f"arrays of dtype {array.dtype} are not supported")
        if array.nbytes > MAX_BYTES:
            raise WireError(f"it is over the limit of {MAX_BYTES >> 20} MB for one value")
        if isinstance(value, np.generic):
            return ["scalar", array.dtype.str, array.tobytes()], ()
        return ["array", array.dtype.str, array.tobytes()], [array.shape]


class Reader:
    """Decodes one message. ``generators`` lists the random generators met, in order."""

    def __init__(self, handles: Handles) -> None:
        self.handles = handles
        self.generators: list[np.random.Generator] = []

    def loads(self, data: bytes | bytearray) -> Any:
        unpacker = msgpack.Unpacker(
            max_buffer_size=MAX_BYTES, max_array_len=0, max_map_len=0, max_ext_len=0
        )
        self._next, self._left, self._keys = unpacker.unpack, MAX_ITEMS, MAX_KEYS
        try:
            unpacker.feed(data)
            return self._value(0)
        except WireError:
            raise
        except Exception as error:
            raise Malformed(f"the message is malformed ({type(error).__name__})") from None

    def _take(self, kind: type) -> Any:
        token = self._next()
        if type(token) is not kind:
            raise TypeError(kind)
        return token

    def _hashable(self, keys: list[Any]) -> list[Any]:
        self._keys -= sum(not isinstance(key, str) for key in keys)
        if self._keys < 0:
            raise WireError(f"it is over the limit of {MAX_KEYS:,} keys that are not strings")
        return keys

    def _value(self, depth: int) -> Any:
        self._left -= 1
        if self._left < 0 or depth > MAX_DEPTH:
            raise Malformed("it has too many items or levels")
        tag = self._next()
        if tag is None or type(tag) in (bool, int, float, bytes):
            return tag
        child = functools.partial(self._value, depth + 1)
        match tag:
            case "str":
                return self._take(str)
            case "list" | "tuple":
                return _COLLECTIONS[tag](child() for _ in range(self._take(int)))
            case "set" | "frozenset":
                return _COLLECTIONS[tag](self._hashable([child() for _ in range(self._take(int))]))
            case "dict":
                parts = [child() for _ in range(2 * self._take(int))]
                return dict(zip(self._hashable(parts[::2]), parts[1::2], strict=True))
            case "array":
                return self._flat_array().reshape(_shape(child())).copy()
            case "scalar":
                (scalar,) = self._flat_array()
                return scalar
            case "objects":
                shape, items = _shape(child()), child()
                return np.fromiter(items, object, len(items)).reshape(shape)
            case "int" if len(data := self._take(bytes)) <= MAX_INT_BYTES:
                return int.from_bytes(data, "big", signed=True)
            case "text":
                return _from_text(self._take(str), self._take(str))
            case "fraction":
                return Fraction(int.__index__(child()), int.__index__(child()))
            case "complex":
                return complex(self._take(float), self._take(float))
            case "record":
                return _record(child(), child(), child(), child())
            case "generator":
                self.generators.append(_generator(child()))
                return self.generators[-1]
            case "same-generator":
                return self.generators[self._take(int)]
            case "callable":
                return self.handles.resolve(self._take(str), self._next())
        raise ValueError("unknown tag")

    def _flat_array(self) -> "np.ndarray":
        dtype = self._take(str)
        if not _DTYPE.fullmatch(dtype):
            raise TypeError(dtype)
        return np.frombuffer(self._take(bytes), dtype)


def _from_text(name: str, text: str) -> Any:
    kind: Any = _AS_TEXT[name]
    if kind is not Decimal:
        return kind.fromisoformat(text)
    number = Decimal(text[: MAX_INT_BYTES + 1])
    if len(text) > MAX_INT_BYTES or abs(number.adjusted()) > MAX_INT_BYTES or number.is_snan():
        raise WireError(f"it is a decimal over the limit of {MAX_INT_BYTES:,} digits")
    return number


def _shape(shape: Any) -> tuple[int, ...]:
    """An empty array can claim any shape, so the product skips its zeros."""
    if type(shape) is not tuple or len(shape) > 32 or any(type(n) is not int for n in shape):
        raise TypeError("shape")
    if min(shape, default=0) < 0 or math.prod(filter(None, shape)) > MAX_BYTES:
        raise ValueError("shape")
    return shape


def _generator(state: dict[str, Any]) -> "np.random.Generator":
    name = _BIT_GENERATORS[_BIT_GENERATORS.index(state["bit_generator"])]
    # NumPy does not check these two indices into its buffers.
    if not (0 <= state["state"].get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4):
        raise ValueError("position")
    bits = getattr(np.random, name)(0)
    bits.state = state
    return np.random.Generator(bits)


class Record(tuple[Any, ...]):
    """Stands in for a named tuple whose class exists on the other side only."""

    _fields: tuple[str, ...] = ()

    def __getattribute__(self, name: str) -> Any:
        """A field may have the name of a method, such as ``count``."""
        fields = super().__getattribute__("_fields")
        is_field = name in fields and not name.startswith("_")
        return self[fields.index(name)] if is_field else super().__getattribute__(name)

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))

    def _replace(self, **changes: Any) -> tuple[Any, ...]:
        return _record("", "", self._fields, tuple((self._asdict() | changes).values()))


def _record(module: str, name: str, fields: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    if any(type(field) is not str for field in fields) or len(fields) != len(values):
        raise TypeError("fields")
    known: Any = getattr(sys.modules.get(module), name, None) if is_public(module) else None
    if isinstance(known, type) and issubclass(known, tuple) and hasattr(known, "_fields"):
        return known(*values)
    record = Record(values)
    record._fields = tuple(fields)
    return record
