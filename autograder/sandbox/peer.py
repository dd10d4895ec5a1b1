"""Calls across the wire, in both directions. A handle permits a call and nothing else."""

import pkgutil
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple, NoReturn

from autograder.causes import Failure
from autograder.sandbox import errors
from autograder.sandbox.channel import Channel
from autograder.sandbox.wire import Conversion, Malformed, Reader, WireError, Writer, is_public

Key = int | str


class Reply(NamedTuple):
    """How a call ended. ``changed`` names the arguments that it altered."""

    value: Any
    error: errors.Error | None
    changed: tuple[str, ...]
    printed: str = ""
    conversion: Conversion = Conversion()


class Handle:
    # A function that lives on the other side. A docstring here would pass for that function's.
    __doc__ = property(lambda self: self.__getattr__("__doc__"))

    def __init__(self, peer: "Peer", key: Key) -> None:
        self._peer, self._key = peer, key

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._peer.invoke(self._key, args, kwargs)

    def __getattr__(self, name: str) -> NoReturn:
        raise errors.Opaque(f"a function from across the wire can be called, and has no `{name}`")

    def __deepcopy__(self, memo: object) -> "Handle":
        return self


class Peer:
    """One end of a conversation. ``exports`` are the functions that the other end may call."""

    def __init__(self, channel: Channel, exports: dict[Key, Callable[..., Any]]) -> None:
        self.channel, self.exports = channel, exports

    def refer(self, function: Callable[..., Any]) -> tuple[str, Key]:
        if isinstance(function, Handle) and function._peer is self:
            return "yours", function._key
        self.exports[id(function)] = function
        return "mine", id(function)

    def resolve(self, kind: str, key: Key) -> Callable[..., Any]:
        if type(key) not in (int, str):
            raise TypeError(key)
        return self.exports[key] if kind == "yours" else Handle(self, key)

    def invoke(self, key: Key, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Call as if the function were here."""
        reply = self.request(key, args, kwargs)
        if reply.error:
            raise errors.rebuild(reply.error)
        return reply.value

    def request(self, key: Key, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Reply:
        """Call, answering the other end's calls meanwhile. Random generators advance here too."""
        writer = Writer(self)
        self.channel.send(writer.dumps(("call", key, args, kwargs)))
        return self.await_reply(writer.generators)

    def await_reply(self, sent: Sequence[Any] = ()) -> Reply:
        """``sent`` are the random generators among the call's arguments."""
        try:
            value, error, changed, printed, generators, (loses_meaning, kind) = self.serve()
            for here, there in zip(sent, generators, strict=True):
                here.bit_generator.state = there.bit_generator.state
            names = tuple(name[:50] + "" for name in changed[:20])
            error = None if error is None else errors.checked(error)
            conversion = Conversion(loses_meaning is True, kind[:50] + "")
            return Reply(value, error, names, printed + "", conversion)
        except (TypeError, ValueError, AttributeError, LookupError):
            raise Malformed("the reply is malformed") from None

    def serve(self) -> tuple[Any, ...]:
        """Answer calls until a reply arrives."""
        while True:
            reader = Reader(self)
            message = reader.loads(self.channel.receive())
            if type(message) is not tuple or not message or type(message[0]) is not str:
                raise Malformed("the message is malformed")
            if message[0] != "call":
                return message[1:]
            _, key, args, kwargs = message
            reply = self.answer(self.exports[key], tuple(args), dict(kwargs), key)
            self.channel.send(self._encode(reply, reader.generators))

    def answer(
        self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], key: Key
    ) -> Reply:
        try:
            return Reply(function(*args, **kwargs), None, ())
        except Exception as exception:
            return Reply(None, errors.describe(exception), ())

    def _encode(self, reply: Reply, generators: list[Any]) -> bytes:
        try:
            failed = reply.error and reply.error.plain()
            return Writer(self).reply(reply.value, failed, reply.changed, reply.printed, generators)
        except WireError as problem:
            message = f"the result cannot be graded: {problem}"
            error = errors.Error(Failure.NOT_CARRIED, "UnsupportedValue", message)
        except Exception as exception:  # a generator function runs only now
            error = errors.describe(exception)
        return Writer(self).reply(None, error.plain(), (), "", generators)


class Host(Peer):
    """The trusted end. Functions of ``lib.public`` cross by name, and so run inside."""

    def refer(self, function: Callable[..., Any]) -> tuple[str, Key]:
        module, name = getattr(function, "__module__", ""), getattr(function, "__name__", "")
        if is_public(module) and getattr(sys.modules[module], name, None) is function:
            return "public", f"{module}:{name}"
        return super().refer(function)


class Guest(Peer):
    """The sandboxed end. Student functions run inside ``guard``, and are watched for changes."""

    guard: Callable[[], AbstractContextManager[Any]] = nullcontext
    take_printed: Callable[[], str] = str

    def resolve(self, kind: str, key: Key) -> Callable[..., Any]:
        return pkgutil.resolve_name(str(key)) if kind == "public" else super().resolve(kind, key)

    def answer(
        self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], key: Key
    ) -> Reply:
        if isinstance(key, str):  # one of the sandbox's own operations
            return super().answer(function, args, kwargs, key)
        code = getattr(function, "__code__", None)
        known = code.co_varnames[: code.co_argcount] if code else ()
        names = [*known, *(f"number {i + 1}" for i in range(len(known), len(args)))]
        inputs = dict(zip(names, args, strict=False)) | kwargs
        before = {name: self._fingerprint(value) for name, value in inputs.items()}
        try:
            with self.guard():
                value = function(*args, **kwargs)
        except BaseException as exception:
            return Reply(None, errors.describe(exception), (), self.take_printed())
        changed = [name for name in inputs if self._fingerprint(inputs[name]) != before[name]]
        return Reply(value, None, tuple(changed), self.take_printed())

    def _fingerprint(self, value: Any) -> bytes | None:
        """Drawing from a generator is no change, so what holds one is not compared."""
        writer = Writer(self)
        try:
            data = writer.dumps(value)
        except Exception:
            return b""
        return None if writer.generators else data
