"""Decides whether two tables can exchange rows."""

from typing import Any, NamedTuple

from ._columns import Columns
from ._errors import Error
from ._frameworks import CPU


class Layout(NamedTuple):
    """How one array lies in memory."""

    position: int
    rows: str
    axes: list[int]  # those within a row, fastest first
    row_bytes: int
    planes: int

    def __str__(self) -> str:
        text = self.rows
        if self.axes != sorted(self.axes, reverse=True):
            text += f", with axes {self.axes} fastest first"
        return f"{text}, in {self.planes} planes" if self.planes > 1 else text


def layouts_of(columns: Columns) -> dict[Any, Layout]:
    """By key. Tables in one place can exchange rows if theirs are equal."""
    native = columns.native
    described = zip(columns.keys, columns.arrays, native.orders, native.shapes(), strict=True)
    return {
        key: Layout(
            position,
            f"{array.dtype} rows of shape {list(array.shape[1:])}",
            [axis for axis in order if axis < array.ndim],  # NumPy's export adds one
            *shape,
        )
        for position, (key, array, order, shape) in enumerate(described)
    }


def wrong_place(role: str, found: int, wanted: int) -> Error:
    theirs, ours = ("the CPU" if place == CPU else f"GPU {place}" for place in (found, wanted))
    code = "wrong_memory_space" if CPU in (found, wanted) else "wrong_device"
    return Error(f"{role} is on {theirs} but the table is on {ours}", code)


def _can_take(own: Layout, capacity: int, wanted: Layout) -> bool:
    """Strides cannot show where the rows of a short array end: one row fits any cut into planes,
    and no rows fit any layout."""
    if capacity == 0 or own == wanted:
        return True
    return capacity == 1 and own.planes == 1 and own.axes == wanted.axes


def require_match(
    own: dict[Any, Layout], capacity: int, role: str, model: dict[Any, Layout], model_role: str
) -> None:
    """Raises unless a table can take the layouts of the model."""
    for key in (*model, *own):
        found, wanted = own.get(key), model.get(key)
        if found is None or wanted is None or found.rows != wanted.rows:
            raise _mismatch(key, found, role, wanted, model_role)
    for key, wanted in model.items():
        if own[key].position != wanted.position:
            raise Error(
                f"the arrays of {role} are in another order than those of {model_role}; "
                "pass lists to both, or dicts made in the same order",
                "table_mismatch",
            )
        if not _can_take(own[key], capacity, wanted):
            raise _mismatch(key, own[key], role, wanted, model_role)


def _mismatch(
    key: Any, found: Layout | None, role: str, wanted: Layout | None, model_role: str
) -> Error:
    return Error(
        f"arrays[{key!r}] has {found or 'no array'} in {role} "
        f"but {wanted or 'no array'} in {model_role}",
        "table_mismatch",
    )
