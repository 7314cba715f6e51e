"""Finds NumPy record arrays whose rows hold more than their fields."""

from functools import lru_cache
from typing import Any


@lru_cache
def _has_gaps(dtype: Any) -> bool:
    dtype = dtype.base  # of a field that is itself an array
    if dtype.names is None:
        return False
    end = 0
    for field, offset, *_ in sorted(dtype.fields.values(), key=lambda entry: entry[1]):
        if offset > end or _has_gaps(field):
            return True
        end = max(end, offset + field.itemsize)
    return bool(end < dtype.itemsize)


def may_hide_fields(array: Any) -> bool:
    """The gaps between fields are known to be padding only if all that it views has its dtype."""
    if not _has_gaps(array.dtype):
        return False
    viewed = array.base
    while viewed is not None:
        if getattr(viewed, "dtype", array.dtype) != array.dtype:
            return True
        viewed = viewed.obj if isinstance(viewed, memoryview) else getattr(viewed, "base", None)
    return False
