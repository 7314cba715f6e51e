"""Times the Python package on 8 float32 arrays, in each installed framework. Its rival is the best
idiom: one `nonzero`, and then `index_select` or `take` for each array. `t[mask]` is timed too. All
results are checked first. Its arguments, if any, are the numbers of rows."""

import importlib
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import keepif
import numpy as np
from keepif import _native

LARGE = 1 << 24


@dataclass
class Framework:
    name: str
    array: Callable[[Any], Any]
    wait: Callable[[], object]
    gather: Callable[[Any, list[Any]], list[Any]]
    targets: dict[int, float]  # how many times as fast as t[mask], by the number of rows


def by_take(mask: Any, arrays: list[Any]) -> list[Any]:
    (indices,) = mask.nonzero()
    return [array.take(indices, axis=0) for array in arrays]


def by_index_select(mask: Any, arrays: list[Any]) -> list[Any]:
    indices = mask.nonzero().squeeze(1)
    return [array.index_select(0, indices) for array in arrays]


def frameworks() -> Iterator[Framework]:
    on_gpu = {69_000: 5.0, LARGE: 2.0}
    yield Framework("NumPy", np.array, int, by_take, {69_000: 3, LARGE: 3})
    try:
        torch = importlib.import_module("torch")
        yield Framework("PyTorch CPU", torch.tensor, int, by_index_select, {})
        if torch.cuda.is_available():
            yield Framework(
                "PyTorch GPU",
                lambda a: torch.tensor(a).cuda(),
                torch.cuda.synchronize,
                by_index_select,
                on_gpu,
            )
            cupy = importlib.import_module("cupy")
            yield Framework(
                "CuPy", cupy.array, cupy.cuda.runtime.deviceSynchronize, by_take, on_gpu
            )
    except ImportError as missing:
        print(missing)


def median_us(call: Callable[[], object], wait: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 3 or (len(times) < 300 and sum(times) < 0.1):
        wait()
        start = time.perf_counter()
        call()
        wait()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def verdict(met: bool, target: str) -> str:
    return f"  {'met' if met else 'MISSED'} ({target})"


def compare(framework: Framework, rows: int, dropped: float) -> None:
    random = np.random.default_rng(0)
    values = random.random(rows, "f4")
    keep = random.random(rows) >= dropped
    arrays = [framework.array(values + i) for i in range(8)]
    mask = framework.array(keep)
    expected = [framework.array(values[keep] + i) for i in range(8)]
    table = keepif.Table(arrays)

    def with_table() -> None:
        table.set_size(rows)
        table.compact(mask)

    def verify(method: str, results: list[Any]) -> None:
        pairs = zip(results, expected, strict=True)
        if not all(a.shape == b.shape and bool((a == b).all()) for a, b in pairs):
            sys.exit(f"wrong result from {method} in {framework.name}")

    verify("nonzero", framework.gather(mask, arrays))
    verify("t[mask]", [array[mask] for array in arrays])
    kept = keepif.compact(mask, arrays)
    verify("compact", [array[:kept] for array in arrays])
    for i, array in enumerate(arrays):
        array[:] = framework.array(values + i)
    with_table()
    verify("Table", [array[: table.size()] for array in arrays])

    ours = median_us(lambda: keepif.compact(mask, arrays), framework.wait)
    in_table = median_us(with_table, framework.wait)
    rival = median_us(lambda: framework.gather(mask, arrays), framework.wait)
    masking = median_us(lambda: [array[mask] for array in arrays], framework.wait)
    target = framework.targets.get(rows)
    cell = f"{framework.name:12} {rows:9} {dropped:7.0%} {ours:10.1f} {in_table:10.1f}"
    print(cell, f" nonzero {rival:10.1f} {rival / ours:6.1f}x")
    print(
        " " * len(cell),
        f" t[mask] {masking:10.1f} {masking / ours:6.1f}x",
        verdict(masking / ours >= target, f"{target:g}x") if target else "",
    )


def added_us(framework: Framework) -> float:
    """Table.compact, less the bare call of the C function with its arguments ready."""
    arrays = [framework.array(np.ones(64, "f4")) for _ in range(8)]
    mask = framework.array(np.ones(64, bool))
    table = keepif.Table(arrays)
    bare = table._workspace.compact
    columns = table._columns
    stream = columns.framework.stream_getter(columns.place)()
    ready = stream, table._native, _native.no_options, columns.select(mask)

    def per_call(function: Callable[..., None], *arguments: Any) -> float:
        framework.wait()
        start = time.perf_counter()
        for _ in range(100):  # few enough that the GPU's queue never fills
            function(*arguments)
        return (time.perf_counter() - start) * 1e4

    return statistics.median(
        per_call(table.compact, mask) - per_call(bare, *ready) for _ in range(101)
    )


def main(sizes: list[int]) -> None:
    print("framework         rows dropped compact us   Table us  rival           us   ratio")
    for framework in frameworks():
        for rows in sizes:
            for dropped in (0.5, 0.01):
                compare(framework, rows, dropped)
        added = added_us(framework)
        print(f"{framework.name:12} a Table call adds {added:.2f} us", verdict(added < 3, "3 us"))


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or [1000, 69_000, 1_000_000, LARGE])
