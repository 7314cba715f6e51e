"""What differs between NumPy, PyTorch and CuPy. Each is imported when its arrays are seen."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from importlib import import_module
from typing import Any

from ._errors import Error

Array = Any
CPU = -1


class Framework:
    """NumPy's behaviour, from which the others depart. A place is CPU or a GPU's ordinal."""

    def __init__(self, module: str) -> None:
        self.module: Any = import_module(module)

    def export(self, array: Array) -> Any:
        """Something that offers the array's memory through DLPack, and waits for nothing."""
        return array

    def export_rows(self, array: Array, name: str) -> Any:
        """The same, for an array of any dtype that is to be rearranged."""
        self.require_writable(array, name)
        if array.dtype.hasobject:
            raise Error(f"{name} holds Python objects, which cannot be moved as bytes")
        if type(array).__module__.startswith("numpy.ma"):
            raise Error(f"{name} is a masked array; pass its .data and its .mask")
        return self.module.asarray(array)[..., None].view("u1")

    def require_writable(self, array: Array, name: str) -> None:
        if not array.flags.writeable:
            raise Error(f"{name} is read-only")

    def was_written(self, array: Array) -> None:
        pass

    def place(self, array: Array) -> int:
        return CPU

    def stream_getter(self, place: int) -> Callable[[], int]:
        return int

    def selecting(self, place: int) -> AbstractContextManager[Any]:
        """Makes that GPU the current one."""
        return nullcontext()

    def is_capturing(self, place: int) -> bool:
        return False

    def empty(self, shape: tuple[int, ...], dtype: str, place: int) -> Array:
        return self.module.empty(shape, dtype)


class CuPy(Framework):
    def export(self, array: Array) -> Any:
        return array.__dlpack__(stream=-1)

    def export_rows(self, array: Array, name: str) -> Any:
        return self.export(array)

    def require_writable(self, array: Array, name: str) -> None:
        pass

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
    def __init__(self, module: str) -> None:
        super().__init__(module)
        self._to_dlpack = import_module("torch.utils.dlpack").to_dlpack

    def export(self, array: Array) -> Any:
        return self._to_dlpack(array)

    def export_rows(self, array: Array, name: str) -> Any:
        return self._to_dlpack(array)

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
    if found := _by_type.get(type(array)):
        return found
    for base in type(array).__mro__:
        if (kind := f"{base.__module__}.{base.__name__}") in _KINDS:
            return _by_type.setdefault(type(array), _load(kind))
    if type(array).__module__.startswith("jax"):
        raise Error(f"{name} is a JAX array, which is immutable")
    hint = "; view it as one with from_dlpack" if hasattr(array, "__dlpack__") else ""
    raise Error(f"{name} is a {type(array).__name__}, not a NumPy, PyTorch or CuPy array{hint}")
