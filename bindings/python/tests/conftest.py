import os

import numpy as np
import pytest


class Backend:
    """Makes a framework's arrays from NumPy's, and reads them back."""

    def __init__(self, name):
        self.name = name
        self.on_gpu = name in ("torch_gpu", "cupy")
        try:
            self.module = __import__(name.partition("_")[0])
            self.array([0])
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


@pytest.fixture(params=["numpy", "torch_cpu", "torch_gpu", "cupy"])
def xp(request):
    return Backend(request.param)


@pytest.fixture(params=["torch_cpu", "torch_gpu"])
def torch_xp(request):
    return Backend(request.param)


@pytest.fixture
def torch_gpu():
    return Backend("torch_gpu")


@pytest.fixture
def cupy():
    return Backend("cupy")
