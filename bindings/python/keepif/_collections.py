"""Takes the arrays out of a user's list or dict."""

from collections.abc import Mapping, Sequence
from typing import Any

from ._errors import Error
from ._frameworks import Array, framework_of

Arrays = Sequence[Array] | Mapping[Any, Array]


def unpack(arrays: Arrays) -> tuple[Sequence[Any], list[str], list[Array]]:
    """Returns the keys, the names for messages, and the arrays. Two names may be equal."""
    keys: Sequence[Any]
    if isinstance(arrays, list | tuple | Sequence):  # the first two are found much faster
        keys = range(len(arrays))
    elif isinstance(arrays, Mapping):
        # Sorted, so that tables match whatever their order. Different keys may print alike.
        keys = sorted(arrays, key=lambda key: (str(key), hash(key)))
    else:
        raise Error(f"arrays must be a list or a dict of arrays, not a {type(arrays).__name__}")
    if not keys:
        raise Error("arrays is empty")
    names = [f"arrays[{key!r}]" for key in keys]
    found = [arrays[key] for key in keys]
    if type(arrays) not in (list, tuple, dict):
        for key, name, array in zip(keys, names, found, strict=True):
            if _is_copy(array, arrays[key], name):
                raise Error(
                    f"{name} is a new copy each time that it is read from this "
                    f"{type(arrays).__name__}, so a change would be lost; "
                    f"keep {'list' if isinstance(keys, range) else 'dict'}(arrays) and pass that"
                )
    return keys, names, found


def _is_copy(first: Array, second: Array, name: str) -> bool:
    if first is second:
        return False
    address = framework_of(first, name).address
    return address(first) != address(second)
