"""Times the Python package beside `[t[mask] for t in arrays]` on 8 float32 arrays, in each
installed framework. Results are checked first. Its arguments, if any, are the numbers of rows."""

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
    targets: dict[int, float]


def frameworks() -> Iterator[Framework]:
    on_gpu = {69_000: 5.0, LARGE: 2.0}
    yield Framework("NumPy", np.array, int, {69_000: 3, LARGE: 3})
    try:
        torch = importlib.import_module("torch")
        yield Framework("PyTorch CPU", torch.tensor, int, {})
        if torch.cuda.is_available():
            yield Framework(
                "PyTorch GPU", lambda a: torch.tensor(a).cuda(), torch.cuda.synchronize, on_gpu
            )
            cupy = importlib.import_module("cupy")
            yield Framework("CuPy", cupy.array, cupy.cuda.runtime.deviceSynchronize, on_gpu)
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
    arrays = [framework.array(values + i) for i in range(8)]
    mask = framework.array(random.random(rows) >= dropped)
    expected = [array[mask] for array in arrays]
    kept = keepif.compact(mask, arrays)
    if not all(bool((a[:kept] == b).all()) for a, b in zip(arrays, expected, strict=True)):
        sys.exit(f"wrong result in {framework.name}")
    table = keepif.Table(arrays)

    def with_table() -> None:
        table.set_size(rows)
        table.compact(mask)

    theirs = median_us(lambda: [array[mask] for array in arrays], framework.wait)
    ours = median_us(lambda: keepif.compact(mask, arrays), framework.wait)
    target = framework.targets.get(rows)
    print(
        f"{framework.name:12} {rows:9} {dropped:7.0%} {theirs:10.1f} {ours:10.1f}",
        f"{median_us(with_table, framework.wait):10.1f} {theirs / ours:6.1f}x",
        verdict(theirs / ours >= target, f"{target:g}x") if target else "",
    )


def added_us(framework: Framework) -> float:
    """Table.compact, less the bare call of the C function with its arguments ready."""
    arrays = [framework.array(np.ones(64, "f4")) for _ in range(8)]
    mask = framework.array(np.ones(64, bool))
    table = keepif.Table(arrays)
    bare = table._workspace.compact
    ready = table._native, table._columns.stream(), _native.no_options, table._columns.select(mask)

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
    print("framework         rows dropped t[mask] us  compact us  Table us  ratio")
    for framework in frameworks():
        for rows in sizes:
            for dropped in (0.5, 0.01):
                compare(framework, rows, dropped)
        added = added_us(framework)
        print(f"{framework.name:12} a Table call adds {added:.2f} us", verdict(added < 3, "3 us"))


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or [1000, 69_000, 1_000_000, LARGE])
