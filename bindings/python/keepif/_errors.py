"""The one exception type, and the library's messages in Python's terms."""

import re
from collections.abc import Sequence

# In the order of keepif_status.
_CODES = (
    "ok",
    "invalid_argument",
    "overlap",
    "wrong_memory_space",
    "wrong_device",
    "workspace_too_small",
    "table_mismatch",
    "bad_count",
    "bad_first_row",
    "bad_label",
    "overflow",
    "out_of_memory",
    "no_device",
    "cuda_failure",
)

_WORDING = {
    "keepif: ": "",
    "make the workspace with keepif::for_partition": "make the Table with for_partition=True",
    "wrap it in keepif::external": "pass external=True",
    "read part of a row with keep_rows": "select by a mask",
    "pass a callable that reads it": "pass a copy of it",
    "; use size_async": "; read table.count on the GPU",
    "; check their row sizes and the capacity": " in memory",
    "use keepif::host, or build with KEEPIF_CUDA=ON": "install keepif with nvcc on the PATH",
    "keepif::stay": "keepif.STAY",
    "keepif::discard": "keepif.DISCARD",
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


def from_status(
    status: int, message: str, names: Sequence[str], needed: int, capacity: int
) -> Error:
    def name(found: re.Match[str]) -> str:
        return " and ".join(names[int(number)] for number in found.groups() if number)

    for theirs, ours in _WORDING.items():
        message = message.replace(theirs, ours)
    if names:
        message = re.sub(r"columns? (\d+)(?: and (\d+))?", name, message)
    return Error(message, _CODES[status], needed, capacity)
