"""A user's arrays, checked and described to the library."""

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import Any

from . import _native
from ._errors import Error
from ._frameworks import CPU, Array, Framework, PyTorch, framework_of
from ._selectors import Selector

Arrays = Sequence[Array] | Mapping[Any, Array]

# What the frameworks raise for an array that they cannot share.
_REFUSALS = (BufferError, RuntimeError, TypeError)
_requires_grad = attrgetter("requires_grad")


def _named(arrays: Arrays) -> dict[str, Array]:
    if isinstance(arrays, Mapping):  # sorted, so that tables match whatever their order
        named = {f"arrays[{key!r}]": arrays[key] for key in sorted(arrays, key=repr)}
    elif isinstance(arrays, Sequence):
        named = {f"arrays[{i}]": array for i, array in enumerate(arrays)}
    else:
        raise Error(f"arrays must be a list or a dict of arrays, not a {type(arrays).__name__}")
    if not named:
        raise Error("arrays is empty")
    return named


class Columns:
    """`count_for(framework, place)` supplies the array that holds the live count."""

    def __init__(self, arrays: Arrays, count_for: Callable[[Framework, int], Array]) -> None:
        self.named = _named(arrays)
        name, first = next(iter(self.named.items()))
        self.framework = framework_of(first, name)
        self.place = self.framework.place(first)
        self.stream = self.framework.stream_getter(self.place)
        self._usual_type = type(first)
        if self.framework.is_capturing(self.place):
            raise Error("this call waits, so it cannot be captured; make a keepif.Table beforehand")

        exported = []
        self._tensors: dict[str, Array] = {}
        for name, array in self.named.items():
            framework = self._framework_for(array, name)
            if array.ndim == 0:
                raise Error(f"{name} has no dimensions, but needs the shape [N, ...]")
            try:
                exported.append(framework.export_rows(array, name))
            except _REFUSALS as cause:
                raise Error(f"{name} cannot be shared: {cause}") from cause
            if isinstance(framework, PyTorch):
                self._tensors[name] = array
                self._torch = framework
        self.count = count_for(self.framework, self.place)
        self.native = _native.Table(exported, list(self.named), self.framework.export(self.count))

        self._watched = tuple(self._tensors.values())
        if self._watched:
            torch = self._torch.module
            self._address_of = torch.Tensor.data_ptr
            self._grad_enabled = torch.is_grad_enabled
            self._increment_version = torch.autograd.graph.increment_version
            self._addresses = list(map(self._address_of, self._watched))
            self._any_inference = any(map(torch.Tensor.is_inference, self._watched))

    def _framework_for(self, array: Array, name: str) -> Framework:
        framework = framework_of(array, name)
        if framework is not self.framework and CPU not in (self.place, framework.place(array)):
            raise Error(
                f"{name} is from {framework.module.__name__} but the table is from "
                f"{self.framework.module.__name__}, which has another current stream; "
                "view it with from_dlpack"
            )
        return framework

    def export(self, array: Array, name: str, written: bool = False) -> Any:
        """For an argument of a verb."""
        if array is None and written:
            return None
        usual = type(array) is self._usual_type
        framework = self.framework if usual else self._framework_for(array, name)
        if written:
            framework.require_writable(array, name)
            framework.was_written(array)
        try:
            return framework.export(array)
        except _REFUSALS as cause:
            raise Error(f"{name} cannot be shared: {cause}") from cause

    def select(self, selector: Selector | Array) -> _native.Selector:
        if type(selector) is not Selector:
            return self.native.by_mask(self.export(selector, "the mask"), True)
        test = selector.comparison
        if test is None:
            return self.native.by_mask(self.export(selector.array, "the mask"), selector.keep)
        key = self.export(selector.array, "the key")
        return self.native.by_key(
            key, test.relation, test.a, test.b, selector.keep, selector.external
        )

    def before_use(self, written: bool = True) -> None:
        """Only a PyTorch tensor can change its memory or its rights after the table was made."""
        watched = self._watched
        if not watched:
            return
        if list(map(self._address_of, watched)) != self._addresses:
            for (name, tensor), address in zip(self._tensors.items(), self._addresses, strict=True):
                if tensor.data_ptr() != address:
                    raise Error(f"{name} has moved to other memory; make a new Table")
        if written and (
            self._any_inference or (self._grad_enabled() and any(map(_requires_grad, watched)))
        ):
            for name, tensor in self._tensors.items():
                self._torch.require_writable(tensor, name)

    def after_writing(self) -> None:
        """Tells autograd, so that a backward pass that saved these tensors fails."""
        if self._watched:
            self._increment_version(self._watched)

    def signature(self) -> dict[str, str]:
        """Tables can exchange rows if theirs are equal."""
        return {
            name: f"{array.dtype} rows of shape {list(array.shape[1:])}"
            + ("" if axes == sorted(axes, reverse=True) else f", with axes {axes} fastest first")
            for (name, array), order in zip(self.named.items(), self.native.orders, strict=True)
            for axes in [[axis for axis in order if axis < array.ndim]]
        }

    def make_workspace(self, for_partition: bool) -> _native.Workspace:
        """The scratch comes from the framework's pool, which may hold all the free memory."""
        size = self.native.required_bytes(for_partition)
        with self.framework.selecting(self.place):
            scratch = self.framework.empty((size,), "uint8", self.place)
            return _native.Workspace(self.native, for_partition, self.framework.export(scratch))


def new_count(framework: Framework, place: int) -> Array:
    with framework.selecting(place):
        return framework.empty((), "int64", place)
