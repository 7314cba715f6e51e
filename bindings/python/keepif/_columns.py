"""A user's arrays, checked and described to the library."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from . import _native
from ._collections import Arrays, unpack
from ._errors import Error
from ._frameworks import CPU, Array, Framework, PyTorch, framework_of
from ._selectors import Comparison, Selector, mask_from
from ._streams import Queue

# What the frameworks raise for an array that they cannot share.
_REFUSALS = (BufferError, RuntimeError, TypeError)
_requires_grad = attrgetter("requires_grad")


def _moved(name: str) -> Error:
    return Error(f"{name} has moved to other memory; make a new Table")


class Columns:
    """`count_for(framework, place)` supplies the array that holds the live count."""

    def __init__(self, arrays: Arrays, count_for: Callable[[Framework, int], Array]) -> None:
        self.keys, names, self.arrays = unpack(arrays)
        first = self.arrays[0]
        self.framework = framework_of(first, names[0])
        self.place = self.framework.place(first)
        self._usual_type = type(first)
        self._share = self.framework.share
        if self.framework.is_capturing(self.place):
            raise Error("this call waits, so it cannot be captured; make a keepif.Table beforehand")

        exported = []
        self._tensors: list[Array] = []
        self._tensor_names: list[str] = []
        for name, array in zip(names, self.arrays, strict=True):
            usual = type(array) is self._usual_type
            framework = self.framework if usual else self._framework_for(array, name)
            if array.ndim == 0:
                raise Error(f"{name} has no dimensions, but needs the shape [N, ...]")
            try:
                exported.append(framework.export_rows(array, name))
            except _REFUSALS as cause:
                raise Error(f"{name} cannot be shared: {cause}") from cause
            if type(framework) is PyTorch:
                self._tensors.append(array)
                self._tensor_names.append(name)
                self._torch = framework
        self.count = count_for(self.framework, self.place)
        self.native = _native.Table(exported, names, self.framework.export(self.count, "the count"))

        self._addresses: list[int] = []
        self._count_address = 0
        self._with_count = self._tensors
        if self._tensors:
            torch = self._torch.module
            self._grad_enabled = torch.is_grad_enabled
            self._increment_version = torch._C._increment_version  # the public one only wraps it
            self._any_inference = any(map(torch.Tensor.is_inference, self._tensors))

    def watch(self) -> None:
        """For a Table: its tensors may be given other memory between calls, and its count can be
        saved for a backward pass."""
        if not self._tensors:
            return
        if self.framework is self._torch:
            self._with_count = [*self._tensors, self.count]
            self._count_address = self.count.data_ptr()
        # While the old memory is held, no new memory can have its address.
        self._storages = [tensor.untyped_storage() for tensor in self._with_count]
        self._address_of = self._torch.module.Tensor.data_ptr
        self._addresses = list(map(self._address_of, self._with_count))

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
            return framework.export(array, name)
        except _REFUSALS as cause:
            raise Error(f"{name} cannot be shared: {cause}") from cause

    def select(self, selector: Selector | Array, queue: Queue | None = None) -> _native.Selector:
        if type(selector) is self._usual_type:  # the commonest case; a bool has no sign to check
            try:
                mask = self._share(selector)
            except _REFUSALS as cause:
                raise Error(f"the mask cannot be shared: {cause}") from cause
            return self.native.by_bare_mask(mask)
        if type(selector) is not Selector:
            return self.native.by_bare_mask(self.export(selector, "the mask"))
        test = selector.comparison
        if test is None:
            return self.native.by_mask(self.export(selector.array, "the mask"), selector.keep)
        key = self.export(selector.array, "the key")
        return self.native.by_key(
            key, test.relation, test.a, test.b, selector.keep, selector.external
        ) or self._select_as_framework(selector, test, queue)

    def _select_as_framework(
        self, selector: Selector, test: Comparison, queue: Queue | None
    ) -> _native.Selector:
        """For the thresholds whose meaning depends on the framework."""
        key = selector.array
        framework = framework_of(key, "the key")
        a, b = framework.threshold(key, test.a), framework.threshold(key, test.b)
        if chosen := self.native.by_key(
            self.export(key, "the key"), test.relation, a, b, selector.keep, selector.external
        ):
            return chosen
        if not selector.external:
            self.native.require_moving_key(self.export(key, "the key"))
        if queue is not None:
            queue.join()  # an earlier verb may still be moving the key, on another stream
        with framework.selecting(self.place):
            mask = mask_from(key, test)
        return self.native.by_mask(self.export(mask, "the comparison"), selector.keep)

    def before_use(self, written: bool = True) -> None:
        """Only a PyTorch tensor can change its memory or its rights after the table was made."""
        tensors = self._tensors
        if not tensors:
            return
        if self._addresses and list(map(self._address_of, self._with_count)) != self._addresses:
            self.before_counting()
            for name, tensor, old in zip(
                self._tensor_names, tensors, self._addresses, strict=False
            ):
                if tensor.data_ptr() != old:
                    raise _moved(name)
        if written and (
            self._any_inference or (self._grad_enabled() and any(map(_requires_grad, tensors)))
        ):
            for name, tensor in zip(self._tensor_names, tensors, strict=True):
                self._torch.require_writable(tensor, name)

    def before_counting(self) -> None:
        """The same, for a verb that touches the count alone."""
        if self._count_address and self.count.data_ptr() != self._count_address:
            raise _moved("the count")

    def after_writing(self, count_too: bool = True) -> None:
        """Tells autograd, so that a backward pass that saved these tensors fails."""
        if self._tensors:
            self._increment_version(self._with_count if count_too else self._tensors)

    def after_counting(self) -> None:
        """The same, when the count alone has changed."""
        if self._count_address:
            self._increment_version((self.count,))

    def make_workspace(self, for_partition: bool) -> _native.Workspace:
        """The scratch comes from the framework's pool, which may hold all the free memory."""
        size = self.native.required_bytes(for_partition)
        with self.framework.selecting(self.place):
            scratch = self.framework.empty((size,), "uint8", self.place)
            exported = self.framework.export(scratch, "the scratch")
            return _native.Workspace(self.native, for_partition, exported)


def new_count(framework: Framework, place: int) -> Array:
    with framework.selecting(place):
        return framework.empty((), "int64", place)
