"""The table for loops."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypedDict

from . import _native
from ._collections import Arrays
from ._columns import Columns, new_count
from ._compiling import untraced
from ._errors import Error
from ._frameworks import Array
from ._layouts import layouts_of, require_match, wrong_place
from ._native import no_options
from ._selectors import Selector
from ._streams import make_queue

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
    current stream, in the order of the calls even if the stream or the thread changes. They can be
    captured: only `size` and `check` wait.
    """

    @untraced
    def __init__(
        self, arrays: Arrays, size: int | None = None, *, for_partition: bool = False
    ) -> None:
        self._columns = columns = Columns(arrays, new_count)
        columns.watch()
        self._native = columns.native
        self._capacity = columns.native.capacity
        self._layouts = layouts_of(columns)
        self._recuts: dict[tuple[tuple[int, int], ...], _native.Table] = {}
        self._workspace = columns.make_workspace(for_partition)
        self._workspace.bind(self._native)
        self._queue = make_queue(columns.framework, columns.place, (columns, self._workspace))
        self.set_size(self.capacity if size is None else size)
        self.check()  # the first verb may come in a capture, which cannot wait for this stream

    @property
    def capacity(self) -> int:
        return self._capacity

    @property
    @untraced
    def count(self) -> Array:
        """The number of live rows, as an int64 array of no dimensions on the arrays' device. The
        current stream sees it as the verbs so far have left it."""
        self._queue.join()
        return self._columns.count

    @untraced
    def compact(self, selector: Selector | Array, **options: Unpack[Options]) -> None:
        """Moves the kept rows to the front, in order."""
        self._filter(self._workspace.compact, selector, options)

    @untraced
    def compact_unordered(self, selector: Selector | Array, **options: Unpack[Options]) -> None:
        """Keeps the same rows, but fills each hole from the end."""
        self._filter(self._workspace.compact_unordered, selector, options)

    @untraced
    def partition(
        self, selector: Selector | Array, dropped: Array = None, **options: Unpack[Options]
    ) -> None:
        """Puts the dropped rows behind the kept ones, and their number in `dropped`."""
        output = self._native.scalar(self._columns.export(dropped, "dropped", True), "dropped")
        self._filter(self._workspace.partition, selector, options, output)

    @untraced
    def extract(
        self, selector: Selector | Array, outbox: Table, **options: Unpack[Options]
    ) -> None:
        """Compacts, and appends the dropped rows to `outbox`."""
        own, other = self._natives_with([outbox], "the outbox", True)
        chosen = self._columns.select(selector, self._queue)
        self._send([outbox], self._workspace.extract, own, options, chosen, other)

    @untraced
    def split(self, labels: Array, outboxes: Iterable[Table], **options: Unpack[Options]) -> None:
        """Sends each row where its label says: STAY, DISCARD, or the index of an outbox."""
        outboxes = list(outboxes)
        own, *others = self._natives_with(outboxes, "outbox {}", True)
        array = self._native.vector(self._columns.export(labels, "labels"), "labels")
        if self._capacity == 1:  # labels in a plane of a single row look like a part of a column
            self._queue.join()
            with self._columns.framework.selecting(self._columns.place):
                labels = labels * 1
            array = self._native.vector(self._columns.export(labels, "labels"), "labels")
        self._send(outboxes, self._workspace.split, own, options, array, others)

    @untraced
    def append(self, source: Table) -> None:
        """Copies the live rows of `source` behind those of this table."""
        own, other = self._natives_with([source], "the source", False)
        self._queue.run_with([source._queue], self._workspace.append, own, other)
        self._columns.after_writing()

    @untraced
    def select_indices(
        self, selector: Selector | Array, indices: Array, count: Array, **options: Unpack[Options]
    ) -> None:
        """Writes the indices of the kept rows and their number. No row moves."""
        self._columns.before_counting()
        export = self._columns.export
        self._queue.run(
            self._workspace.select_indices,
            self._native,
            self._options(options),
            self._columns.select(selector, self._queue),
            self._native.vector(export(indices, "indices", True), "indices"),
            self._native.scalar(export(count, "count", True), "count"),
        )

    @untraced
    def set_size(self, rows: int) -> None:
        """Sets the count, in stream order."""
        self._columns.before_counting()
        self._queue.run(self._workspace.set_size, self._native, operator.index(rows))
        self._columns.after_counting()

    @untraced
    def size(self) -> int:
        """Waits for the stream, raises any error that the GPU recorded, and returns the count."""
        self._columns.before_counting()
        return self._queue.run(self._workspace.size, self._native)

    def check(self) -> None:
        """Waits for the stream, and raises any error that the GPU recorded."""
        self.size()

    def _filter(
        self, verb: Callable[..., None], selector: Selector | Array, options: Options, *more: Any
    ) -> None:
        columns = self._columns
        columns.before_use()
        chosen = columns.select(selector, self._queue)
        given = self._options(options) if options else no_options
        self._queue.run(verb, self._native, given, chosen, *more)
        columns.after_writing(options.get("new_count") is None)

    def _send(
        self,
        outboxes: list[Table],
        verb: Callable[..., None],
        own: _native.Table,
        options: Options,
        *more: Any,
    ) -> None:
        given = self._options(options) if options else no_options
        self._queue.run_with([box._queue for box in outboxes], verb, own, given, *more)
        self._columns.after_writing(options.get("new_count") is None)
        for box in outboxes:
            box._columns.after_writing()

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

    def _natives_with(self, others: list[Table], role: str, written: bool) -> list[_native.Table]:
        """Checks the tables of a call, and returns this one and the others in one layout."""
        self._columns.before_use()
        natives = [self._native]
        alike = True
        for i, other in enumerate(others):
            if not isinstance(other, Table):
                raise Error(f"{role.format(i)} is a {type(other).__name__}, not a keepif.Table")
            if other._columns.place != self._columns.place:
                raise wrong_place(role.format(i), other._columns.place, self._columns.place)
            other._columns.before_use(written)
            natives.append(other._native)
            if other._layouts is self._layouts:
                continue
            if other._layouts == self._layouts:
                other._layouts = self._layouts  # so that the next call need not compare them
            else:
                alike = False
        if alike:
            return natives

        tables = [(self, "the table"), *((t, role.format(i)) for i, t in enumerate(others))]
        model, model_role = max(tables, key=lambda pair: pair[0]._certainty())
        for table, its_role in tables:
            require_match(table._layouts, table.capacity, its_role, model._layouts, model_role)
        return [table._cut_like(model) for table, _ in tables]

    def _certainty(self) -> tuple[int, int]:
        """How much the strides say about the layout."""
        planes = sum(layout.planes for layout in self._layouts.values())
        return (2, 0) if self.capacity > 1 else (self.capacity, planes)

    def _cut_like(self, model: Table) -> _native.Table:
        shapes = tuple(model._native.shapes())
        if shapes == tuple(self._native.shapes()):
            return self._native
        if shapes not in self._recuts:
            recut = _native.Table(self._native, list(shapes))
            self._workspace.bind(recut)
            self._recuts[shapes] = recut
        return self._recuts[shapes]
