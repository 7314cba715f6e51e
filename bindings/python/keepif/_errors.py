"""The one exception type, and the library's failures in Python's terms."""

from collections.abc import Sequence

from ._native import Reason, Status

# For these reasons the library's own remedy is written for C++.
_REMEDIES = {
    Reason.columns_overlap: "pass arrays that share no memory",
    Reason.key_not_a_column: "add it to the arrays, or pass external=True",
    Reason.key_inside_column: "select by a mask",
    Reason.labels_overlap: "pass a copy of it",
    Reason.unknown_label: (
        "use keepif.STAY, keepif.DISCARD or an outbox's index; nothing was changed"
    ),
    Reason.no_spill_area: "make the Table with for_partition=True",
    Reason.wait_in_capture: "read table.count on the GPU",
    Reason.in_host_memory: "move it to the table's GPU",
    Reason.in_gpu_memory: "view it as a PyTorch or CuPy array on that GPU",
    Reason.other_gpu_current: "make the table's GPU the current one",
    Reason.no_gpu: "check the driver, or keep the arrays on the CPU",
    Reason.built_without_cuda: "install keepif with nvcc on the PATH",
}


class Error(ValueError):
    """A call was refused, and no row has been lost.

    `code` names the kind, such as "overflow". Where sizes apply, `needed` is the one asked for and
    `capacity` the one that was available.
    """

    def __init__(
        self, message: str, code: str = "invalid_argument", needed: int = 0, capacity: int = 0
    ) -> None:
        super().__init__(message)
        self.code = code
        self.needed = needed
        self.capacity = capacity


def from_failure(
    status: Status,
    reason: Reason,
    problem: str,
    remedy: str,
    names: Sequence[str],
    needed: int,
    capacity: int,
) -> Error:
    """The extension calls this. `names` stand for {0} and {1} in `problem`."""
    if names:
        problem = problem.format(*names)
    remedy = _REMEDIES.get(reason, remedy)
    return Error(f"{problem}; {remedy}" if remedy else problem, status.name, needed, capacity)
