"""Draws the plots of docs/performance.md. usage: plot.py BENCHMARK.csv... OUTPUT_FOLDER"""

import csv
import sys
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

from matplotlib.figure import Figure

Row = dict[str, str]
DROPPED = {"0.5": "half dropped", "0.01": "1% dropped"}
KEEPIF = "keepif"
STOCK = "in place: stock CUB or Thrust, the fastest"
SWEPT = "in place: CUB with its tile shape swept"
SECOND_BUFFER = "into a second buffer: CUB, the fastest"
SORT = "Thrust sort-by-key"
COLOURS = {
    KEEPIF: "#d1495b",
    STOCK: "#00798c",
    SWEPT: "#5b3a9b",
    SECOND_BUFFER: "#edae49",
    SORT: "#66717e",
}
# unordered is left out: it is held to the time of compact, not to a rival.
MARKERS = {
    "compact": "o",
    "update": "P",
    "partition": "s",
    "extract": "D",
    "split": "^",
    "append": "v",
    "indices": "X",
}


def microseconds(row: Row) -> float:
    return min(float(row[mode]) for mode in ("direct_us", "graph_us") if row[mode])


def line_of(row: Row) -> str | None:
    if "stable_sort_by_key" in row["method"]:
        return SORT
    if "tile shape swept" in row["method"]:
        return SWEPT
    # Every other rival of compact that is not stock leaves its result in a second buffer.
    return {"keepif": KEEPIF, "stock": STOCK, "rival": SECOND_BUFFER}.get(row["role"])


def time_against_rows(rows: list[Row]) -> Figure:
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    for axes, (dropped, title) in zip(
        figure.subplots(1, 2, sharey=True), DROPPED.items(), strict=True
    ):
        times: dict[str | None, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
        for row in rows:
            if row["shape"] == "8f" and row["dropped"] == dropped:
                times[line_of(row)][int(row["rows"])].append(microseconds(row))
        for line, colour in COLOURS.items():
            sizes = sorted(times[line])
            if not sizes:
                sys.exit(f"there are no timings of '{line}' on 8 floats, {title}")
            # Dashes let the swept line show through where the two coincide.
            style = "--" if line == SECOND_BUFFER else ".-"
            fastest = [min(times[line][n]) for n in sizes]
            axes.loglog(sizes, fastest, style, color=colour, label=line)
        axes.set(title=f"compact, 8 floats, {title}", xlabel="rows")
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("µs a call")
    figure.axes[0].legend(loc="upper left", fontsize="small")
    return figure


def share_of_limit(rows: list[Row]) -> Figure:
    """Each shape at the largest size that the suite runs."""
    ours = sorted(
        (row for row in rows if row["role"] == "keepif"), key=lambda row: int(row["rows"])
    )
    largest = {(row["shape"], row["dropped"]): row for row in ours}
    shapes = list(dict.fromkeys(row["shape"] for row in rows))
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    axes = figure.subplots()
    for shift, (dropped, label), colour in zip(
        (-0.2, 0.2), DROPPED.items(), COLOURS.values(), strict=False
    ):
        cells = [largest[shape, dropped] for shape in shapes]
        shares = [100 * float(cell["limit_us"]) / microseconds(cell) for cell in cells]
        axes.bar([i + shift for i in range(len(shapes))], shares, 0.4, label=label, color=colour)
    axes.set_xticks(range(len(shapes)), shapes)
    axes.set(title="compact on large tables", ylabel="% of the bandwidth limit", ylim=(0, 150))
    axes.legend(ncols=2, loc="upper left")
    return figure


def cells_of(rows: list[Row]) -> list[list[Row]]:
    """A cell's timings are adjacent, and keepif's comes first."""
    cells: list[list[Row]] = []
    for row in rows:
        if row["role"] == "keepif":
            cells.append([])
        cells[-1].append(row)
    return cells


def ratio_to_best_rival(cell: list[Row]) -> float:
    """As the benchmark prints it: a stream is compared with a stream, and a graph with a graph."""
    ratios = [
        float(row[mode]) / float(cell[0][mode])
        for row in cell
        for mode in ("direct_us", "graph_us")
        if row["role"] in ("stock", "rival") and row[mode]
    ]
    if not ratios:
        sys.exit("a random cell has no rival; run the benchmark without --no-rivals")
    return min(ratios)


def random_cells(rows: list[Row]) -> Figure:
    backends: dict[str, list[list[Row]]] = defaultdict(list)
    for cell in cells_of(rows):
        threads = int(cell[0]["threads"])
        name = {0: "GPU", 1: "CPU, one thread"}.get(threads, f"CPU, {threads} threads")
        backends[name].append(cell)
    figure = Figure(figsize=(9, 0.6 + 3.4 * len(backends)), layout="constrained")
    for axes, (name, cells) in zip(
        figure.subplots(len(backends), squeeze=False).flat, backends.items(), strict=True
    ):
        for verb, marker in MARKERS.items():
            chosen = [cell for cell in cells if cell[0]["verb"] == verb]
            sizes = [int(cell[0]["rows"]) * int(cell[0]["row_bytes"]) for cell in chosen]
            ratios = [ratio_to_best_rival(cell) for cell in chosen]
            axes.loglog(sizes, ratios, marker, markersize=4, alpha=0.75, label=verb)
        mean = geometric_mean(map(ratio_to_best_rival, cells))
        axes.axhline(1, color="black", linewidth=0.8)
        axes.axhline(mean, color="black", linewidth=0.8, linestyle="--")
        axes.set_yscale("log", base=2)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.set(
            title=f"{name}: {len(cells)} random cells, geometric mean {mean:.2f} (dashed)",
            xlabel="bytes in the table",
            ylabel="best rival's time / keepif's",
        )
        axes.grid(alpha=0.3)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(MARKERS))
    return figure


def read(table: str) -> list[Row]:
    with open(table, newline="") as lines:
        return [row for row in csv.DictReader(lines) if row["role"] != "unbuilt"]


def main(tables: list[str], folder: str) -> None:
    rows = [row for table in tables for row in read(table)]
    drawn = [row for row in rows if row["drawn"] == "1" and row["verb"] in MARKERS]
    wanted = {
        "backend": "gpu",
        "verb": "compact",
        "run": "1",
        "untouched": "0",
        "selector": "key",
        "drawn": "0",
    }
    suite = [
        row for row in rows if wanted.items() <= row.items() and row["rows"] == row["capacity"]
    ]
    if not suite and not drawn:
        sys.exit("there are no GPU timings of compact, and no random cells")
    several_shapes = len({row["shape"] for row in suite}) > 1
    for plot, data in (
        (time_against_rows, suite),
        (share_of_limit, suite if several_shapes else []),
        (random_cells, drawn),
    ):
        if data:
            plot(data).savefig(Path(folder, f"{plot.__name__}.png"), dpi=100)
        else:
            print(f"{plot.__name__}.png is not drawn: its cells were not run")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1:-1], sys.argv[-1])
