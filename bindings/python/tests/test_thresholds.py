"""A comparison passes exactly the keys that the framework's own operator passes."""

import enum
import math
import operator
from fractions import Fraction

import keepif
import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, of overflow

OPERATORS = {
    keepif.greater: operator.gt,
    keepif.greater_equal: operator.ge,
    keepif.less: operator.lt,
    keepif.less_equal: operator.le,
    keepif.equal: operator.eq,
    keepif.not_equal: operator.ne,
}
WHOLE = [0, 1, -1, 44, 127, 128, 255, 300, -129, 2**24, 2**24 + 1, 2**31, 2**53, 2**53 + 1]
WHOLE += [-(2**53) - 1, 2**60 + 2**36 + 1, 2**63 - 1, -(2**63), 2**63, 2**64 - 1, 2**70]
REAL = [0.1, 0.5, -0.5, -0.0, 44.0, 44.000001, 2.0**24 - 0.3, 2.0**24, 2.0**53, 2.0**63, 1e300]
REAL += [math.inf, -math.inf, math.nan]
TYPED = [np.float64(0.1), np.float32(0.1), np.float16(0.1), np.float64(2**53), np.float32(2**24)]
TYPED += [np.int64(2**24 + 1), np.int64(2**53 + 1), np.int8(-1), np.uint8(255), np.int32(300)]
TYPED += [np.uint64(2**63 - 1), np.float64("nan"), np.True_, True]


class State(enum.IntEnum):
    ALIVE = 44
    LARGE = 2**24 + 1


def keys_of(dtype):
    if dtype == "?":
        return np.array([False, True])
    if dtype[0] == "f":
        keys = np.array([*map(float, WHOLE), *REAL, np.float32(0.1), np.float16(0.1)], dtype)
        ordinary = keys[(keys != 0) & np.isfinite(keys)]
        return np.concatenate([keys, *(np.nextafter(ordinary, end) for end in (-np.inf, np.inf))])
    limits = np.iinfo(dtype)
    near = {value + step for value in WHOLE for step in (-1, 0, 1)}
    return np.array(sorted(value for value in near if limits.min <= value <= limits.max), dtype)


def check(xp, key, comparison, mask):
    mask = xp.read(mask)
    for select, expected in [(keepif.keep_if, mask), (keepif.drop_if, ~mask)]:
        ids = xp.array(range(len(mask)))
        kept = keepif.compact(select(key, comparison, external=True), [ids])
        assert ids[:kept].tolist() == np.flatnonzero(expected).tolist(), comparison


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i4", "i8", "u8", "f4", "f8"])
def test_every_kind_of_threshold(xp, dtype):
    key = xp.array(keys_of(dtype))
    thresholds = [*WHOLE, *REAL, *TYPED, xp.array(0.1), xp.array([0.1]), xp.array(300)]
    if xp.name != "cupy":
        thresholds += [*State]
    if xp.name == "numpy":
        thresholds += [np.longdouble("0.1"), Fraction(1, 10)]
    operators = list(OPERATORS.items())
    if xp.name == "cupy":  # it compiles a kernel for each operator and pair of dtypes
        operators = operators[::4]
    compared = 0
    for threshold in thresholds:
        for make, compare in operators:
            try:
                mask = compare(key, threshold)
            except (OverflowError, RuntimeError, TypeError, ValueError):
                continue  # the framework has no answer
            if not isinstance(mask, bool):
                check(xp, key, make(threshold), mask)
                compared += 1
    assert compared >= 20


@pytest.mark.parametrize("dtype", ["i4", "i8", "f4", "f8"])
def test_between_with_two_kinds(xp, dtype):
    key = xp.array(keys_of(dtype))
    for low in (0.1, np.float64(0.1), -1, xp.array(0.1)):
        for high in (44.000001, np.float64(44.000001), 2**24 + 1, 2.0**53):
            check(xp, key, keepif.between(low, high), (key >= low) & (key < high))


def test_a_numpy_scalar_is_not_narrowed():
    x = np.array([0.1, 0.05, 0.2], "f4")
    kept = keepif.compact(keepif.keep_if(x, keepif.greater(np.float64(0.1))), [x])
    assert x[:kept].tolist() == np.array([0.1, 0.2], "f4").tolist()


def test_pytorch_s_default_dtype(torch_xp):
    torch = torch_xp.module
    key = torch_xp.array([43, 44, 45])
    torch.set_default_dtype(torch.float64)
    try:
        check(torch_xp, key, keepif.less(44.000001), torch_xp.array([True, True, False]))
    finally:
        torch.set_default_dtype(torch.float32)
    check(torch_xp, key, keepif.less(44.000001), torch_xp.array([True, False, False]))


def test_a_threshold_in_an_array_is_read_at_each_use(xp):
    points, limit = xp.array([[5, 2, 9, 4], [0, 1, 2, 3]]).T, xp.array(1)
    t = keepif.Table([points])
    selector = keepif.keep_if(points[:, 1], keepif.greater_equal(limit))
    t.compact(selector)
    assert xp.live(t, points) == [[2, 1], [9, 2], [4, 3]]
    limit += 2
    t.compact(selector)
    assert xp.live(t, points) == [[4, 3]]


@pytest.mark.parametrize("dtype", ["i4", "f4"])
def test_ordinary_thresholds_make_no_mask(xp, dtype, monkeypatch):
    monkeypatch.delattr("keepif._columns.mask_from")
    for threshold in (2, 2.5, np.int64(2), np.float32(2.5), np.float64(2.5)):
        x = xp.array(range(5), dtype)
        assert keepif.compact(keepif.keep_if(x, keepif.greater(threshold)), [x]) == 2
