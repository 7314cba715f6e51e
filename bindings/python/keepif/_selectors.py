"""Selectors say which rows stay. Each drop_ form is the exact complement of its keep_ form."""

from dataclasses import dataclass

from ._frameworks import Array


@dataclass(frozen=True, slots=True)
class Comparison:
    """A test of each key. A threshold is rounded to a float key's dtype, as NumPy does."""

    relation: int  # a keepif_relation
    a: float = 0
    b: float = 0


def greater(threshold: float) -> Comparison:
    return Comparison(1, threshold)


def greater_equal(threshold: float) -> Comparison:
    return Comparison(2, threshold)


def less(threshold: float) -> Comparison:
    return Comparison(3, threshold)


def less_equal(threshold: float) -> Comparison:
    return Comparison(4, threshold)


def equal(value: float) -> Comparison:
    return Comparison(5, value)


def not_equal(value: float) -> Comparison:
    return Comparison(6, value)


def between(low: float, high: float) -> Comparison:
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
    """Keeps the rows whose mask is nonzero; a bare mask means the same."""
    return Selector(mask, True)


def drop_where(mask: Array) -> Selector:
    return Selector(mask, False)
