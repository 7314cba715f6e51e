"""The verbs as single calls, which wait and return the number of rows kept."""

import threading

from . import _native
from ._collections import Arrays
from ._columns import Columns, new_count
from ._compiling import untraced
from ._frameworks import Array, Framework
from ._selectors import Selector

_MOST_CACHED_BYTES = 64 << 20


class _Cache(threading.local):
    """Each thread keeps a count and a small workspace for each place that it has used. No call
    leaves work queued on them, so the next one may come on any stream."""

    def __init__(self) -> None:
        self._counts: dict[tuple[Framework, int], Array] = {}
        self._workspaces: dict[tuple[Framework, int, bool], tuple[int, int, _native.Workspace]] = {}

    def count(self, framework: Framework, place: int) -> Array:
        if (framework, place) not in self._counts:
            self._counts[framework, place] = new_count(framework, place)
        return self._counts[framework, place]

    def workspace(self, columns: Columns, for_partition: bool) -> _native.Workspace:
        t = columns.native
        key = columns.framework, columns.place, for_partition
        capacity, widest, workspace = self._workspaces.get(key, (0, 0, None))
        if workspace is None or t.capacity > capacity or t.widest > widest:
            workspace = columns.make_workspace(for_partition)
            if t.required_bytes(for_partition) <= _MOST_CACHED_BYTES:
                self._workspaces[key] = t.capacity, t.widest, workspace
        return workspace


_cache = _Cache()


@untraced
def _run(verb: str, selector: Selector | Array, arrays: Arrays) -> int:
    columns = Columns(arrays, _cache.count)
    columns.before_use()
    t = columns.native
    chosen = columns.select(selector)
    more = [t.scalar(None, "dropped")] if verb == "partition" else []
    workspace = _cache.workspace(columns, verb == "partition")
    with columns.framework.selecting(columns.place):
        stream = columns.framework.stream_getter(columns.place)()
        try:
            workspace.set_size(stream, t, t.capacity)
            getattr(workspace, verb)(stream, t, _native.no_options, chosen, *more)
            columns.after_writing()
        finally:  # a refused verb, too, leaves set_size queued
            kept = workspace.size(stream, t)
    return kept


def compact(selector: Selector | Array, arrays: Arrays) -> int:
    """Moves the kept rows of each array to its front, in order, and returns their number.

    `selector` is a mask of bool, whose true rows are kept, or comes from `keep_if` and its like.
    `arrays` is a list or a dict of arrays of shape [N, ...]. Rows past the kept ones are
    unspecified.
    """
    return _run("compact", selector, arrays)


def compact_unordered(selector: Selector | Array, arrays: Arrays) -> int:
    """Keeps the same rows as `compact`, but fills each hole from the end, so few rows move."""
    return _run("compact_unordered", selector, arrays)


def partition(selector: Selector | Array, arrays: Arrays) -> int:
    """Like `compact`, and the dropped rows follow the kept ones, also in order."""
    return _run("partition", selector, arrays)
