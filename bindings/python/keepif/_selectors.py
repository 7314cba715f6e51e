"""Selectors say which rows stay. Each drop_ form is the exact complement of its keep_ form."""

import operator
from dataclasses import dataclass
from numbers import Number

from ._errors import Error
from ._frameworks import Array

Threshold = Array  # or a number

# In the order of keepif_relation, from 1.
_OPERATORS = (operator.gt, operator.ge, operator.lt, operator.le, operator.eq, operator.ne)


@dataclass(frozen=True, slots=True)
class Comparison:
    """A test of each key. It passes the same keys as the framework's own operator."""

    relation: int  # a keepif_relation
    a: Threshold = 0
    b: Threshold = 0


def mask_from(key: Array, test: Comparison) -> Array:
    """Has the framework itself compare. It is not for is_finite, which has no threshold."""
    for threshold in (test.a, test.b):
        if not isinstance(threshold, Number) and not hasattr(threshold, "dtype"):
            raise Error(f"the threshold {threshold!r} is not a number")
    try:
        if test.relation > len(_OPERATORS):
            return (key >= test.a) & (key < test.b)
        return _OPERATORS[test.relation - 1](key, test.a)
    except (OverflowError, RuntimeError, TypeError, ValueError) as cause:
        raise Error(f"the key cannot be compared with the threshold: {cause}") from cause


def greater(threshold: Threshold) -> Comparison:
    return Comparison(1, threshold)


def greater_equal(threshold: Threshold) -> Comparison:
    return Comparison(2, threshold)


def less(threshold: Threshold) -> Comparison:
    return Comparison(3, threshold)


def less_equal(threshold: Threshold) -> Comparison:
    return Comparison(4, threshold)


def equal(value: Threshold) -> Comparison:
    return Comparison(5, value)


def not_equal(value: Threshold) -> Comparison:
    return Comparison(6, value)


def between(low: Threshold, high: Threshold) -> Comparison:
    """low <= key < high."""
    return Comparison(7, low, high)


def is_finite() -> Comparison:
    """Neither infinite nor NaN."""
    return Comparison(8)


@dataclass(frozen=True, slots=True, eq=False)
class Selector:
    """It reads its array each time that it is used, so it can be made once."""

    array: Array
    keep: bool
    comparison: Comparison | None = None
    external: bool = False


def _by_key(key: Array, comparison: Comparison, keep: bool, external: bool) -> Selector:
    if not isinstance(comparison, Comparison):
        raise TypeError(
            f"expected a comparison such as keepif.greater(0.5), not {comparison!r}; "
            "for any other test, pass a mask"
        )
    return Selector(key, keep, comparison, external)


def keep_if(key: Array, comparison: Comparison, *, external: bool = False) -> Selector:
    """Keeps the rows whose key passes. The key is one of the arrays, unless it is `external`."""
    return _by_key(key, comparison, True, external)


def drop_if(key: Array, comparison: Comparison, *, external: bool = False) -> Selector:
    return _by_key(key, comparison, False, external)


def keep_where(mask: Array) -> Selector:
    """Keeps the rows whose mask, of bool or integers, is nonzero."""
    return Selector(mask, True)


def drop_where(mask: Array) -> Selector:
    return Selector(mask, False)
