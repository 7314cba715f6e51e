import os
from contextlib import nullcontext

import keepif
import numpy as np
import pytest

SPIN = """extern "C" __global__ void spin(long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {}
}"""


class Backend:
    """Makes a framework's arrays from NumPy's, and reads them back."""

    def __init__(self, name):
        self.name = name
        self.on_gpu = name in ("torch_gpu", "cupy")
        try:
            self.module = __import__(name.partition("_")[0])
            self.array([0]).sum()
        except Exception as problem:
            if self.on_gpu and os.environ.get("KEEPIF_REQUIRE_GPU") == "1":
                raise
            pytest.skip(f"{name} is not usable: {problem}")

    def array(self, values, dtype=None):
        values = np.array(values, dtype)
        if self.name.startswith("torch"):
            return self.module.from_numpy(values).to("cuda" if self.on_gpu else "cpu")
        return self.module.asarray(values)

    def read(self, array):
        if self.name.startswith("torch"):
            return array.detach().cpu().numpy().copy()
        return array.get() if self.on_gpu else array.copy()

    def live(self, table, array):
        return array[: table.size()].tolist()

    def stream(self):
        """A context in which a new stream is current, which the default one does not wait for."""
        if self.name == "torch_gpu":
            return self.module.cuda.stream(self.module.cuda.Stream())
        return self.module.cuda.Stream(non_blocking=True) if self.on_gpu else nullcontext()

    def delay(self):
        """Keeps the current stream busy for about a third of a second."""
        cycles = 600_000_000
        if self.name == "torch_gpu":
            self.module.cuda._sleep(cycles)
        else:
            self.module.RawKernel(SPIN, "spin")((1,), (1,), (np.int64(cycles),))

    def synchronize(self):
        if self.name == "torch_gpu":
            self.module.cuda.synchronize()
        elif self.on_gpu:
            self.module.cuda.Device().synchronize()


def refuses(phrase, code, call, *arguments, **options):
    with pytest.raises(keepif.Error) as caught:
        call(*arguments, **options)
    assert phrase in str(caught.value)
    assert "::" not in str(caught.value)
    assert caught.value.code == code
    return caught.value


@pytest.fixture(params=["numpy", "torch_cpu", "torch_gpu", "cupy"])
def xp(request):
    return Backend(request.param)


@pytest.fixture(params=["torch_cpu", "torch_gpu"])
def torch_xp(request):
    return Backend(request.param)


@pytest.fixture(params=["torch_gpu", "cupy"])
def gpu(request):
    return Backend(request.param)


@pytest.fixture
def torch_gpu():
    return Backend("torch_gpu")


@pytest.fixture
def cupy():
    return Backend("cupy")
