"""Draws the plots of docs/performance.md. usage: plot.py BENCHMARK.csv OUTPUT_FOLDER"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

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


def main(table: str, folder: str) -> None:
    wanted = {"backend": "gpu", "verb": "compact", "run": "1", "untouched": "0"}
    with open(table, newline="") as lines:
        rows = [
            row
            for row in csv.DictReader(lines)
            if wanted.items() <= row.items()
            and row["rows"] == row["capacity"]
            and row["role"] != "unbuilt"
        ]
    if not rows:
        sys.exit(f"{table} has no GPU timings of compact")
    plots = [time_against_rows]
    if len({row["shape"] for row in rows}) > 1:
        plots.append(share_of_limit)
    else:
        print(f"{table} has only one shape, so share_of_limit.png is not drawn")
    for plot in plots:
        plot(rows).savefig(Path(folder, f"{plot.__name__}.png"), dpi=100)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
