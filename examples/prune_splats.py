"""Prunes a Gaussian-splat model and its Adam state (20 tensors, 716 bytes a splat) in place, and
prints the time and peak memory beside mask indexing. Its argument is the number of splats."""

import resource
import sys
import time
from collections.abc import Callable

import keepif
import torch

SHAPES = {"means": [3], "scales": [3], "quats": [4], "opacities": [], "sh0": [1, 3], "shN": [15, 3]}
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Model:
    def __init__(self, splats: int) -> None:
        torch.manual_seed(0)
        self.parameters = {
            name: torch.nn.Parameter(torch.rand(splats, *shape, device=DEVICE))
            for name, shape in SHAPES.items()
        }
        self.statistics = {name: torch.rand(splats, device=DEVICE) for name in ("grad2d", "count")}
        self.optimizer = torch.optim.Adam(self.parameters.values(), lr=1e-5, fused=True)
        self.train()

    def train(self) -> None:
        for parameter in self.parameters.values():
            parameter.grad = parameter.detach() - 0.5
        self.optimizer.step()
        self.optimizer.zero_grad()

    def tensors(self) -> list[torch.Tensor]:
        moments = [
            self.optimizer.state[parameter][moment]
            for parameter in self.parameters.values()
            for moment in ("exp_avg", "exp_avg_sq")
        ]
        return [*self.parameters.values(), *moments, *self.statistics.values()]


@torch.no_grad()
def prune_in_place(tensors: list[torch.Tensor], keep: torch.Tensor) -> None:
    kept = keepif.compact(keep, tensors)
    for tensor in tensors:
        tensor.data = tensor.data[:kept]  # a view; the optimizer needs no change


@torch.no_grad()
def prune_by_indexing(tensors: list[torch.Tensor], keep: torch.Tensor) -> None:
    for tensor in tensors:
        tensor.data = tensor[keep]


def peak_bytes() -> int:
    if DEVICE == "cuda":
        return torch.cuda.max_memory_allocated()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def measure(prune: Callable[[list[torch.Tensor], torch.Tensor], None], splats: int) -> Model:
    model = Model(splats)
    if DEVICE == "cuda":
        torch.cuda.reset_peak_memory_stats()
    else:
        with open("/proc/self/clear_refs", "w") as peak:
            peak.write("5")
    before = peak_bytes()
    times = []
    for step in range(1, 6):
        keep = model.parameters["opacities"] > 0.0003 * step
        keep[0].item()  # waits for the GPU
        start = time.perf_counter()
        prune(model.tensors(), keep)
        model.statistics["count"][0].item()
        times.append(time.perf_counter() - start)
    extra = (peak_bytes() - before) / 1e6
    print(f"{prune.__name__:18} {sorted(times)[2] * 1e3:8.2f} ms {extra:8.1f} MB more at the peak")
    model.train()
    return model


def main(splats: int) -> None:
    print(f"{splats} splats on {DEVICE}; each pruning drops 0.03%.")
    ours = measure(prune_in_place, splats)
    theirs = measure(prune_by_indexing, splats)
    if not all(map(torch.equal, ours.tensors(), theirs.tensors())):
        sys.exit("wrong result: the two models differ")
    print(f"Both hold the same {len(ours.tensors()[0])} splats, and go on training alike.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 4_500_000 if DEVICE == "cuda" else 300_000)
