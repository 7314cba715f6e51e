"""Orders a table's work across streams, since the user cannot see its scratch or its count."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from ._compiling import untraced
from ._errors import Error
from ._frameworks import CPU, Framework, PyTorch

R = TypeVar("R")
_PER_THREAD = 2  # cudaStreamPerThread, which names another stream in each thread


class Stream(Protocol):
    """It keeps a framework's stream alive."""

    def is_capturing(self) -> bool: ...
    def wait_for(self, earlier: Any) -> None: ...


class _TorchStream:
    def __init__(self, torch: Any, place: int) -> None:
        self._cuda = torch.cuda
        self._stream = torch.cuda.current_stream(place)

    def is_capturing(self) -> bool:
        if self._stream.cuda_stream == 0:  # it cannot be captured, nor always be asked
            return False
        with self._cuda.stream(self._stream):
            return bool(self._cuda.is_current_stream_capturing())

    def wait_for(self, earlier: _TorchStream) -> None:
        self._stream.wait_stream(earlier._stream)


class _CuPyStream:
    def __init__(self, cupy: Any, place: int) -> None:
        self._cuda = cupy.cuda
        self._place = place
        self._stream = cupy.cuda.get_current_stream(place)
        self._thread = threading.get_ident()

    def _usable(self) -> Any:
        """The legacy stream is ordered with each thread's own, so it can stand in for one."""
        foreign = self._stream.ptr == _PER_THREAD and self._thread != threading.get_ident()
        return self._cuda.Stream.null if foreign else self._stream

    def is_capturing(self) -> bool:
        stream = self._usable()
        return bool(stream.ptr != 0 and stream.is_capturing())

    def wait_for(self, earlier: _CuPyStream) -> None:
        with self._cuda.Device(self._place):
            event = earlier._usable().record(self._cuda.Event(disable_timing=True))
            self._usable().wait_event(event)


class Queue:
    """Calls a table's verbs, each of which takes a stream's handle first. This one is for the CPU,
    where a verb has ended when it returns."""

    def run(self, verb: Callable[..., R], *arguments: Any) -> R:
        return verb(0, *arguments)

    def run_with(self, others: Sequence[Any], verb: Callable[..., R], *arguments: Any) -> R:
        """For a verb that names other tables, given their queues."""
        return verb(0, *arguments)

    def join(self) -> None:
        """Puts what the current stream does next behind the table's verbs."""


class GpuQueue(Queue):
    """While a table stays on one stream, this costs a comparison. When the stream changes, the new
    one waits for the old one, on the GPU. `memory` came from the current stream's pool."""

    def __init__(
        self, framework: Framework, place: int, current: Callable[[], Stream], memory: object
    ) -> None:
        self._framework = framework
        self._place = place
        self._current = current
        self._handle = framework.stream_getter(place)
        self._lock = threading.RLock()  # so that no other thread launches between wait and launch
        self._memory = memory
        self._last: int | None = None  # the handle of a stream that has nothing to wait for
        self._home = _identity(self._handle()), current()
        self._pending = dict([self._home])  # the streams that may still hold work on the table

    def run(self, verb: Callable[..., R], *arguments: Any) -> R:
        with self._lock:
            handle = self._handle()
            if handle != self._last:
                self._move_to(handle)
            try:
                return verb(handle, *arguments)
            except Error as error:
                if error.code != "wrong_device":
                    raise
            # Another GPU is current. Asking first would slow every call.
            with self._framework.selecting(self._place):
                return verb(handle, *arguments)

    def run_with(self, others: Sequence[GpuQueue], verb: Callable[..., R], *arguments: Any) -> R:
        held = []
        try:
            handle = self._handle()
            for queue in sorted((self, *others), key=id):  # one order, so threads cannot deadlock
                queue._lock.acquire()
                held.append(queue)
                if handle != queue._last:
                    queue._move_to(handle)
            return self.run(verb, *arguments)
        finally:
            for queue in held:
                queue._lock.release()

    def join(self) -> None:
        self.run(int)

    def _move_to(self, handle: int) -> None:
        identity = _identity(handle)
        stream = self._pending.get(identity) or self._current()
        self._wait_for_pending(identity, stream)
        self._pending[identity] = stream
        self._last = handle if len(self._pending) == 1 and handle != _PER_THREAD else None

    def _wait_for_pending(self, identity: tuple[int, int], stream: Stream) -> None:
        """No wait can cross the edge of a capture, so the streams beyond it stay pending."""
        for other, earlier in list(self._pending.items()):
            if other != identity and earlier.is_capturing() == stream.is_capturing():
                stream.wait_for(earlier)
                del self._pending[other]

    @untraced
    def _return_home(self) -> None:
        """The pool will hand the memory out again at once, for use on its own stream."""
        self._wait_for_pending(*self._home)

    def __del__(self, exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        if not exiting():
            self._return_home()


def _identity(handle: int) -> tuple[int, int]:
    return handle, threading.get_ident() if handle == _PER_THREAD else 0


def make_queue(framework: Framework, place: int, memory: object) -> Queue:
    if place == CPU:
        return Queue()
    kind = _TorchStream if isinstance(framework, PyTorch) else _CuPyStream
    return GpuQueue(framework, place, lambda: kind(framework.module, place), memory)
