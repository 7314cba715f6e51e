"""Trains a Gaussian-splat model, prunes it and its Adam state (20 tensors, 716 bytes a splat) in
place between steps, saves it, loads it and trains on. It does the same with index_select, checks
that both end alike, and prints the time and peak memory of each. Its argument is the number of
splats."""

import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import IO, Any

import keepif
import torch
from torch import Tensor
from torch.nn import Parameter

SHAPES = {"means": [3], "scales": [3], "quats": [4], "opacities": [], "sh0": [1, 3], "shN": [15, 3]}
MOMENTS = ("exp_avg", "exp_avg_sq")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

# Takes a mask and tensors, and gives the kept rows of each tensor in turn.
Filter = Callable[[Tensor, list[Tensor]], Iterator[Tensor]]


def in_place(keep: Tensor, tensors: list[Tensor]) -> Iterator[Tensor]:
    kept = keepif.compact(keep, tensors)
    return (tensor[:kept] for tensor in tensors)


def index_select(keep: Tensor, tensors: list[Tensor]) -> Iterator[Tensor]:
    indices = keep.nonzero().squeeze(1)
    while tensors:  # each is let go as soon as it has been copied
        yield tensors.pop(0).index_select(0, indices)


class Model:
    def __init__(self, tensors: dict[str, Tensor]) -> None:
        self.parameters = {name: Parameter(tensors[name]) for name in SHAPES}
        self.statistics = {name: tensors[name] for name in ("grad2d", "count")}
        groups = [{"params": [parameter]} for parameter in self.parameters.values()]
        self.optimizer = torch.optim.Adam(groups, lr=1e-2, fused=True)

    def render(self) -> Tensor:
        """The colour at the origin: that of each splat, weighted by its density there."""
        p = self.parameters
        axis = torch.nn.functional.normalize(p["quats"])[:, 1:]
        offset = p["means"] + torch.linalg.cross(axis, p["means"])
        weight = p["opacities"].sigmoid() * (offset * p["scales"]).square().sum(1).neg().exp()
        colour = p["sh0"][:, 0] + p["shN"].mean(1)
        seen: Tensor = (weight[:, None] * colour).sum(0) / weight.sum()
        return seen

    def train(self) -> Tensor:
        loss = (self.render() - 0.25).square().sum()
        torch.autograd.backward(loss)
        gradient = self.parameters["means"].grad
        assert gradient is not None
        self.statistics["grad2d"] += gradient[:, :2].norm(dim=1)
        self.statistics["count"] += 1
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss

    def tensors(self) -> list[Tensor]:
        found = []
        for parameter in self.parameters.values():
            found += [parameter.detach(), *(self.optimizer.state[parameter][m] for m in MOMENTS)]
        return [*found, *self.statistics.values()]

    def prune(self, keep: Tensor, method: Filter) -> None:
        """Each parameter is replaced. Setting its .data would not do: for as long as an old loss
        is alive, autograd expects gradients of the old shape."""
        kept = method(keep, self.tensors())
        for name, group in zip(SHAPES, self.optimizer.param_groups, strict=True):
            state = self.optimizer.state.pop(self.parameters[name])
            self.parameters[name] = group["params"][0] = Parameter(next(kept))
            for moment in MOMENTS:
                state[moment] = next(kept)
            self.optimizer.state[self.parameters[name]] = state
        for name in self.statistics:
            self.statistics[name] = next(kept)

    def save(self, file: IO[bytes]) -> None:
        """torch.save writes all the memory behind a view, dropped rows too, so it gets copies."""

        def copies(tensors: dict[str, Any]) -> dict[str, Tensor]:
            return {name: each.detach().to("cpu", copy=True) for name, each in tensors.items()}

        adam = self.optimizer.state_dict()
        adam["state"] = {index: copies(state) for index, state in adam["state"].items()}
        torch.save({"tensors": copies(self.parameters | self.statistics), "adam": adam}, file)

    @staticmethod
    def load(file: IO[bytes]) -> "Model":
        saved = torch.load(file, map_location=DEVICE)
        model = Model(saved["tensors"])
        model.optimizer.load_state_dict(saved["adam"])
        return model


def require(holds: bool, problem: str) -> None:
    if not holds:
        sys.exit(f"wrong result: {problem}")


def peak_bytes(reset: bool = False) -> int:
    """It waits for the GPU."""
    if DEVICE == "cuda":
        torch.cuda.synchronize()
        if reset:
            torch.cuda.reset_peak_memory_stats()
        return torch.cuda.max_memory_allocated()
    if reset:
        with open("/proc/self/clear_refs", "w") as peak:
            peak.write("5")
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def train_and_prune(method: Filter, splats: int) -> Model:
    torch.manual_seed(0)
    model = Model(
        {name: torch.rand(splats, *shape, device=DEVICE) for name, shape in SHAPES.items()}
        | {name: torch.zeros(splats, device=DEVICE) for name in ("grad2d", "count")}
    )
    losses, times, peaks = [], [], []
    for _ in range(5):
        loss = model.train()  # it stays alive until the next step has ended, as in most loops
        losses.append(loss.item())
        opacities = model.parameters["opacities"].detach()
        keep = opacities > opacities.kthvalue(1 + splats * 3 // 10_000).values
        before = peak_bytes(reset=True)
        start = time.perf_counter()
        model.prune(keep, method)
        peaks.append(peak_bytes() - before)
        times.append(time.perf_counter() - start)
        require(len(model.statistics["count"]) == int(keep.sum()), "other splats were kept")
    require(model.train().item() < losses[0], "the loss did not fall")
    print(
        f"{method.__name__:13} {statistics.median(times) * 1e3:8.2f} ms",
        f"{max(peaks) / 1e6:8.1f} MB more at the peak",
    )
    return model


def main(splats: int) -> None:
    print(f"{splats} splats on {DEVICE}; each pruning drops 0.03%.")
    ours = train_and_prune(in_place, splats)
    with tempfile.TemporaryFile() as file:
        ours.save(file)
        file.seek(0)
        ours = Model.load(file)
    stored = [tensor.untyped_storage().nbytes() for tensor in ours.tensors()]
    require(stored == [tensor.nbytes for tensor in ours.tensors()], "dropped rows were saved")

    theirs = train_and_prune(index_select, splats)
    ours.train()
    theirs.train()
    require(all(map(torch.equal, ours.tensors(), theirs.tensors())), "the two models differ")
    print(f"Both hold the same {len(ours.tensors()[0])} splats, and train alike after loading.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 4_500_000 if DEVICE == "cuda" else 300_000)
