"""Stable in-place compaction of many NumPy, PyTorch or CuPy arrays."""

from ._errors import Error
from ._once import compact, compact_unordered, partition
from ._selectors import (
    Comparison,
    Selector,
    between,
    drop_if,
    drop_where,
    equal,
    greater,
    greater_equal,
    is_finite,
    keep_if,
    keep_where,
    less,
    less_equal,
    not_equal,
)
from ._table import DISCARD, STAY, Table

__all__ = [
    "DISCARD",
    "STAY",
    "Comparison",
    "Error",
    "Selector",
    "Table",
    "between",
    "compact",
    "compact_unordered",
    "drop_if",
    "drop_where",
    "equal",
    "greater",
    "greater_equal",
    "is_finite",
    "keep_if",
    "keep_where",
    "less",
    "less_equal",
    "not_equal",
    "partition",
]
