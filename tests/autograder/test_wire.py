"""Values survive the wire, and no bytes from the sandbox can harm the trusted side."""

import collections
import contextlib
import tracemalloc
from fractions import Fraction

import msgpack
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from autograder.sandbox.peer import Host
from autograder.sandbox.wire import MAX_ITEMS, Reader, WireError, Writer

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
dtypes = st.sampled_from(["?", "i1", "u2", "i8", ">i4", "f2", "f4", "f8", "c16", "U3", "S2"])
keys = st.integers() | st.text() | st.tuples(st.integers(), st.booleans())
leaves = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.complex_numbers(),
    st.fractions(),
    st.decimals(allow_nan=False, places=3),
    st.dates() | st.datetimes().filter(lambda time: not time.fold),
    st.text(),
    st.binary(),
    st.frozensets(st.integers(0, 7)),
    arrays.from_dtype(np.dtype("f4")).map(np.float32),
    arrays.arrays(dtypes, arrays.array_shapes(min_dims=0, min_side=0, max_side=3)),
)
values = st.recursive(
    leaves,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(keys, inner),
    max_leaves=12,
)
TAGS = "str list tuple set dict array scalar objects int fraction text Decimal date complex record generator same-generator callable mine yours public <f8 |O"
tokens = (
    st.sampled_from(TAGS.split())
    | st.integers(-2, 3)
    | st.integers(-(2**63), 2**63)
    | st.binary(max_size=16)
)


def crossed(value):
    peer = Host(None, {})
    return Reader(peer).loads(Writer(peer).dumps(value))


def described(value):
    if isinstance(value, np.ndarray):
        return "array", value.dtype, value.shape, value.tobytes()
    if isinstance(value, dict):
        return {key: described(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value), list(map(described, value))
    return type(value), value if isinstance(value, frozenset) else repr(value)


@seeded
@given(values)
def test_values_round_trip(value):
    assert described(crossed(value)) == described(value)


def test_named_tuples_keep_their_fields():
    pair = crossed(collections.namedtuple("Pair", "left right")(1, 2))
    assert (pair, pair.right, pair._replace(left=5).left) == ((1, 2), 2, 5)


def test_exact_arrays_and_look_alikes_arrive_plain():
    assert crossed(np.array([[Fraction(1, 3)]])).tolist() == [[Fraction(1, 3)]]
    assert type(crossed(np.ma.array([1.0]))) is np.ndarray
    assert crossed(iter(range(3))) == crossed(range(3)) == [0, 1, 2]


@pytest.mark.parametrize("bits", ["PCG64", "MT19937", "Philox", "SFC64"])
def test_generators_go_on_where_they_stood(bits):
    rng = np.random.Generator(getattr(np.random, bits)(5))
    rng.random(3)
    first, second = crossed([rng, rng])
    assert first is second and first.random() == rng.random()


@pytest.mark.parametrize(
    ("value", "word"),
    [
        (object(), "object"),
        (np.zeros(1, "M8[s]"), "dtype"),
        (range(10**9), "limit"),
        (np.ma.array([1], mask=True), "mask"),
    ],
)
def test_what_cannot_cross_is_named(value, word):
    with pytest.raises(WireError, match=word):
        crossed(value)


def read(data):
    """Anything but a WireError escapes, and fails the test."""
    with contextlib.suppress(WireError):
        return Reader(Host(None, {})).loads(data)


@seeded
@given(st.binary() | st.lists(tokens).map(lambda run: b"".join(map(msgpack.packb, run))))
def test_arbitrary_bytes_give_a_value_or_a_wire_error(data):
    assert described(crossed(value := read(data))) == described(value) or callable(value)


@seeded
@given(values, st.integers(0), st.binary(max_size=4))
def test_damaged_messages_give_a_value_or_a_wire_error(value, position, noise):
    data = Writer(Host(None, {})).dumps(value)
    position %= len(data)
    assert not isinstance(read(data[:position] + noise + data[position + 1 :]), BaseException)


@pytest.mark.parametrize(
    "run",
    [
        ["list", 2**62, None],
        ["list", 1] * 10_000,
        ["array", "<f8", b"", "tuple", 2, 0, 2**60],
        ["array", "|O", bytes(8), "tuple", 1, 1],
        ["int", bytes(10**5)],
        ["set", 30_000, *range(30_000)],
        ["callable", "yours", "os.system"],
        [[0] * 10],
    ],
)
def test_bombs_are_refused_in_little_memory(run):
    data = b"".join(map(msgpack.packb, run))
    tracemalloc.start()
    with pytest.raises(WireError):
        Reader(Host(None, {})).loads(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * 2**20


def test_items_are_counted():
    with pytest.raises(WireError, match="too many"):
        Reader(Host(None, {})).loads(
            msgpack.packb("list") + msgpack.packb(2**40) + bytes(MAX_ITEMS)
        )
