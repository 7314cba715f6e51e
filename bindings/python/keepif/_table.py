"""The table for loops."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypedDict

from . import _native
from ._columns import Arrays, Columns, new_count
from ._errors import Error
from ._frameworks import Array
from ._native import no_options
from ._selectors import Selector

if TYPE_CHECKING:
    from typing import Unpack

STAY = -1
DISCARD = -2


class Options(TypedDict, total=False):
    """The keyword arguments of the filtering verbs. Arrays hold int32 or int64."""

    first_row: int | Array  # rows below it stay where they are, and are not tested
    old_to_new: Array  # receives, for each old row, its new index or -1
    new_to_old: Array  # receives, for each new row, its old index
    new_count: Array  # receives the new count, in place of the table's own


class Table:
    """Arrays of shape [N, ...] whose first `size` rows (by default, all) are live.

    It keeps the arrays alive, and holds the scratch and the count. Its verbs run on the framework's
    current stream and allocate no arrays. They can be captured: only `size` and `check` wait.
    """

    def __init__(
        self, arrays: Arrays, size: int | None = None, *, for_partition: bool = False
    ) -> None:
        self._columns = Columns(arrays, new_count)
        self._native = self._columns.native
        self._signature = self._columns.signature()
        self._workspace = self._columns.make_workspace(for_partition)
        self.set_size(self.capacity if size is None else size)
        self.check()  # the first verb may come on another stream

    @property
    def capacity(self) -> int:
        return self._native.capacity

    @property
    def count(self) -> Array:
        """The number of live rows, as an int64 array of no dimensions on the arrays' device."""
        return self._columns.count

    def compact(self, selector: Selector | Array, **options: Unpack[Options]) -> None:
        """Moves the kept rows to the front, in order."""
        self._change(self._workspace.compact, options, self._columns.select(selector))

    def compact_unordered(self, selector: Selector | Array, **options: Unpack[Options]) -> None:
        """Keeps the same rows, but fills each hole from the end."""
        self._change(self._workspace.compact_unordered, options, self._columns.select(selector))

    def partition(
        self, selector: Selector | Array, dropped: Array = None, **options: Unpack[Options]
    ) -> None:
        """Puts the dropped rows behind the kept ones, and their number in `dropped`."""
        output = self._native.scalar(self._columns.export(dropped, "dropped", True), "dropped")
        self._change(self._workspace.partition, options, self._columns.select(selector), output)

    def extract(
        self, selector: Selector | Array, outbox: Table, **options: Unpack[Options]
    ) -> None:
        """Compacts, and appends the dropped rows to `outbox`."""
        other = self._partner(outbox, "the outbox", True)
        self._change(self._workspace.extract, options, self._columns.select(selector), other)
        outbox._columns.after_writing()

    def split(self, labels: Array, outboxes: Sequence[Table], **options: Unpack[Options]) -> None:
        """Sends each row where its label says: STAY, DISCARD, or the index of an outbox."""
        others = [self._partner(box, f"outbox {i}", True) for i, box in enumerate(outboxes)]
        array = self._native.vector(self._columns.export(labels, "labels"), "labels")
        self._change(self._workspace.split, options, array, others)
        for outbox in outboxes:
            outbox._columns.after_writing()

    def append(self, source: Table) -> None:
        """Copies the live rows of `source` behind those of this table."""
        self._columns.before_use()
        self._call(self._workspace.append, self._partner(source, "the source", False))
        self._columns.after_writing()

    def select_indices(
        self, selector: Selector | Array, indices: Array, count: Array, **options: Unpack[Options]
    ) -> None:
        """Writes the indices of the kept rows and their number. No row moves."""
        export = self._columns.export
        self._call(
            self._workspace.select_indices,
            self._options(options),
            self._columns.select(selector),
            self._native.vector(export(indices, "indices", True), "indices"),
            self._native.scalar(export(count, "count", True), "count"),
        )

    def set_size(self, rows: int) -> None:
        """Sets the count, in stream order."""
        self._call(self._workspace.set_size, operator.index(rows))

    def size(self) -> int:
        """Waits for the stream, raises any error that the GPU recorded, and returns the count."""
        return int(self._call(self._workspace.size))

    def check(self) -> None:
        """Waits for the stream, and raises any error that the GPU recorded."""
        self.size()

    def _call(self, verb: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return verb(self._native, self._columns.stream(), *arguments)
        except Error as error:
            if error.code != "wrong_device":
                raise
        # Another GPU is current. Asking first would slow every call.
        with self._columns.framework.selecting(self._columns.place):
            return verb(self._native, self._columns.stream(), *arguments)

    def _change(self, verb: Callable[..., None], options: Options, *arguments: Any) -> None:
        self._columns.before_use()
        self._call(verb, self._options(options) if options else no_options, *arguments)
        self._columns.after_writing()

    def _options(self, options: Options) -> _native.Options:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        export = self._columns.export
        first = options.get("first_row", 0)
        by_value = isinstance(first, Integral)
        return self._native.options(
            int(first) if by_value else 0,
            None if by_value else export(first, "first_row"),
            export(options.get("old_to_new"), "old_to_new", True),
            export(options.get("new_to_old"), "new_to_old", True),
            export(options.get("new_count"), "new_count", True),
        )

    def _partner(self, other: Table, role: str, written: bool) -> _native.Table:
        if not isinstance(other, Table):
            raise Error(f"{role} is a {type(other).__name__}, not a keepif.Table")
        ours, theirs = self._signature, other._signature
        if ours != theirs:
            name = next(n for n in (*ours, *theirs) if ours.get(n) != theirs.get(n))
            raise Error(
                f"{name} has {theirs.get(name, 'no array')} in {role} "
                f"but {ours.get(name, 'no array')} in the table",
                "table_mismatch",
            )
        other._columns.before_use(written)
        return other._native
