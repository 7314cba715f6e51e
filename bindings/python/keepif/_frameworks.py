"""What differs between NumPy, PyTorch and CuPy. Each is imported when its arrays are seen."""

import math
import struct
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from importlib import import_module
from operator import methodcaller
from typing import Any

from ._errors import Error
from ._native import Exact
from ._records import may_hide_fields

Array = Any
CPU = -1


def _is_numpy_number(value: Any, kinds: str) -> bool:
    """A NumPy scalar, or an array of no dimensions, that one of Python's numbers can hold."""
    return (
        type(value).__module__ == "numpy"
        and getattr(value, "shape", None) == ()
        and value.dtype.kind in kinds
        and value.itemsize <= 8
    )


class Framework:
    """NumPy's behaviour, from which the others depart. A place is CPU or a GPU's ordinal."""

    plain_view = "array.view(type=numpy.ndarray)"

    def __init__(self, module: str) -> None:
        self.module: Any = import_module(module)
        # Gives something that offers an array's memory through DLPack, and waits for nothing.
        self.share: Callable[[Array], Any] = self.module.asarray

    def plain_types(self) -> tuple[type, ...]:
        """The types whose arrays are known to be no more than their memory."""
        np = self.module
        return np.ndarray, np.memmap, np.matrix, np.recarray

    def export(self, array: Array, name: str) -> Any:
        """Shares an array, if its memory shows its values."""
        return self.share(array)

    def export_rows(self, array: Array, name: str) -> Any:
        """The same, for an array of any dtype that is to be rearranged."""
        self.require_writable(array, name)
        dtype = array.dtype
        if dtype.hasobject:
            raise Error(f"{name} holds Python objects, which cannot be moved as bytes")
        if dtype.names is not None and may_hide_fields(array):
            raise Error(
                f"{name} is a view with gaps between its fields, and whatever lies there would "
                "move too; pass the whole record array, or keep these fields in an array of their "
                f'own. If the gaps are only padding, pass array.view("V{dtype.itemsize}")'
            )
        return self.module.asarray(array)[..., None].view("u1")

    def address(self, array: Array) -> int:
        return int(array.ctypes.data)

    def require_writable(self, array: Array, name: str) -> None:
        if not array.flags.writeable:
            raise Error(f"{name} is read-only")

    def was_written(self, array: Array) -> None:
        pass

    def threshold(self, key: Array, value: Any) -> Any:
        """Restates a threshold as an Exact or one of Python's numbers, where that is sure to pass
        the same keys as the framework's comparison. Any other is returned as it is."""
        typed = _is_numpy_number(value, "biuf")
        number = value.item() if typed else value
        if key.dtype.kind == "f":  # a typed threshold widens the key, and is not rounded to it
            return Exact(float(number)) if typed else number
        if type(number) is int and -(2**63) <= number < 2**63:
            return Exact(number)
        # The key becomes a float64, which changes no result unless the threshold is as large.
        if type(number) is float and not 2**53 <= abs(number) < math.inf:
            return Exact(number)
        return number

    def place(self, array: Array) -> int:
        return CPU

    def stream_getter(self, place: int) -> Callable[[], int]:
        """The function returns the handle of the current stream."""
        return int

    def selecting(self, place: int) -> AbstractContextManager[Any]:
        """Makes that GPU the current one."""
        return nullcontext()

    def empty(self, shape: tuple[int, ...], dtype: str, place: int) -> Array:
        return self.module.empty(shape, dtype)

    def is_capturing(self, place: int) -> bool:
        return False


class CuPy(Framework):
    plain_view = "array.view(type=cupy.ndarray)"

    def __init__(self, module: str) -> None:
        super().__init__(module)
        self.share = methodcaller("__dlpack__", stream=-1)

    def plain_types(self) -> tuple[type, ...]:
        return (self.module.ndarray,)

    def export_rows(self, array: Array, name: str) -> Any:
        return self.share(array)

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def require_writable(self, array: Array, name: str) -> None:
        pass

    def threshold(self, key: Array, value: Any) -> Any:
        if type(value).__name__ == "ndarray" and _is_numpy_number(value, "biuf"):
            value = value.item()  # as CuPy's operators do
        return super().threshold(key, value)

    def place(self, array: Array) -> int:
        return int(array.device.id)

    def stream_getter(self, place: int) -> Callable[[], int]:
        current = self.module.cuda.get_current_stream
        return lambda: current(place).ptr

    def selecting(self, place: int) -> AbstractContextManager[Any]:
        context: AbstractContextManager[Any] = self.module.cuda.Device(place)
        return context

    def is_capturing(self, place: int) -> bool:
        return bool(self.module.cuda.get_current_stream(place).is_capturing())


class PyTorch(Framework):
    plain_view = "tensor.as_subclass(torch.Tensor)"

    def __init__(self, module: str) -> None:
        super().__init__(module)
        self.share = import_module("torch.utils.dlpack").to_dlpack
        self._forward_ad = import_module("torch.autograd.forward_ad")

    def plain_types(self) -> tuple[type, ...]:
        return self.module.Tensor, self.module.nn.Parameter

    def export(self, array: Array, name: str) -> Any:
        if array.is_neg():
            raise Error(f"{name} is a negated view of its memory; use tensor.resolve_neg()")
        return self.share(array)

    def export_rows(self, array: Array, name: str) -> Any:
        if array.is_conj():
            raise Error(f"{name} is a conjugated view of its memory; use tensor.resolve_conj()")
        # The level is asked first, as unpack_dual is slow.
        dual = self._forward_ad
        if dual._current_level >= 0 and dual.unpack_dual(array).tangent is not None:
            raise Error(
                f"{name} has a forward-mode tangent, which would stay behind; "
                "pass both parts of torch.autograd.forward_ad.unpack_dual(tensor)"
            )
        return self.export(array, name)

    def address(self, array: Array) -> int:
        return int(array.data_ptr())

    def require_writable(self, array: Array, name: str) -> None:
        """PyTorch's own rules for in-place operations, and its own exception type."""
        if array.requires_grad and self.module.is_grad_enabled():
            raise RuntimeError(
                f"{name} requires grad, so it can be changed in place only under torch.no_grad()"
            )
        if array.is_inference() and not self.module.is_inference_mode_enabled():
            raise RuntimeError(
                f"{name} is an inference tensor, so it can be changed in place only under "
                "torch.inference_mode()"
            )

    def was_written(self, array: Array) -> None:
        self.module.autograd.graph.increment_version(array)

    def threshold(self, key: Array, value: Any) -> Any:
        number = value.item() if _is_numpy_number(value, "iuf") else value  # its type is ignored
        # An integer key and a float both become the default dtype, which holds the smaller keys.
        if (
            type(number) is float
            and not key.is_floating_point()
            and not 2**23 <= abs(number) < math.inf
            and self.module.get_default_dtype() is self.module.float32
        ):
            return Exact(struct.unpack("f", struct.pack("f", number))[0])
        return number

    def place(self, array: Array) -> int:
        return int(array.get_device()) if array.is_cuda else CPU

    def stream_getter(self, place: int) -> Callable[[], int]:
        # Triton and torch.compile use this too: torch.cuda.current_stream takes microseconds.
        return int if place == CPU else partial(self.module._C._cuda_getCurrentRawStream, place)

    def selecting(self, place: int) -> AbstractContextManager[Any]:
        return nullcontext() if place == CPU else self.module.cuda.device(place)

    def is_capturing(self, place: int) -> bool:
        return place != CPU and bool(self.module.cuda.is_current_stream_capturing())

    def empty(self, shape: tuple[int, ...], dtype: str, place: int) -> Array:
        device = "cpu" if place == CPU else f"cuda:{place}"
        return self.module.empty(shape, dtype=getattr(self.module, dtype), device=device)


_KINDS = {"numpy.ndarray": Framework, "cupy.ndarray": CuPy, "torch.Tensor": PyTorch}
_by_type: dict[type, Framework] = {}


@cache
def _load(kind: str) -> Framework:
    return _KINDS[kind](kind.partition(".")[0])


def framework_of(array: Array, name: str) -> Framework:
    """Refuses whatever is not known to be plain memory."""
    if found := _by_type.get(type(array)):
        return found
    bases = [f"{base.__module__}.{base.__name__}" for base in type(array).__mro__]
    if any(base.startswith("numpy.ma.") for base in bases):
        raise Error(
            f"{name} is a masked array. To move it, set array.mask = numpy.ma.getmaskarray(array) "
            "and pass both array.data and array.mask; to select by it, pass array.filled(False)"
        )
    for kind in _KINDS.keys() & bases:
        framework = _load(kind)
        if type(array) in framework.plain_types():
            return _by_type.setdefault(type(array), framework)
        raise Error(
            f"{name} is a {type(array).__name__}, a subclass of {kind} that may hold more than its "
            f"memory. If it does not, pass {framework.plain_view}; otherwise pass the plain arrays "
            "that it is made of"
        )
    if type(array).__module__.startswith("jax"):
        raise Error(f"{name} is a JAX array, which is immutable")
    hint = "; view it as one with from_dlpack" if hasattr(array, "__dlpack__") else ""
    raise Error(f"{name} is a {type(array).__name__}, not a NumPy, PyTorch or CuPy array{hint}")
