"""Autograd's rules, streams and graphs."""

import subprocess
import sys

import keepif
import numpy as np
import pytest


def test_tensors_that_require_grad(torch_xp):
    torch = torch_xp.module
    weight = torch.nn.Parameter(torch_xp.array([1.0, 2.0, 3.0]))
    other = torch_xp.array([4, 5, 6])
    mask = weight > 1.5
    table = keepif.Table([other, weight])
    for call in (lambda: keepif.compact(mask, [other, weight]), lambda: table.compact(mask)):
        with pytest.raises(RuntimeError, match=r"arrays\[1\] requires grad"):
            call()
    assert other.tolist() == [4, 5, 6]

    loss = (weight * weight).sum()
    with torch.no_grad():
        table.compact(mask)
    assert torch_xp.live(table, weight) == [2, 3]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_inference_tensors(torch_xp):
    with torch_xp.module.inference_mode():
        x = torch_xp.array([1, 2, 3]).clone()
        assert keepif.compact(x > 1, [x]) == 2
    with pytest.raises(RuntimeError, match="is an inference tensor"):
        keepif.compact(x > 2, [x])
    y = torch_xp.array([1, 2, 3])
    assert keepif.compact(y > 2, [y]) == 1


def test_a_tensor_that_has_moved(torch_xp):
    x = torch_xp.array([1, 2, 3])
    table = keepif.Table({"x": x})
    x.data = x.clone()
    with pytest.raises(keepif.Error, match=r"arrays\['x'\] has moved"):
        table.compact(x > 1)


def test_tensors_that_have_no_plain_memory(torch_xp):
    x = torch_xp.array([1.0, 2.0])
    for tensor in (x.to_sparse(), x.to("meta")):
        with pytest.raises(keepif.Error, match=r"arrays\[1\] cannot be shared"):
            keepif.compact(x > 1, [x, tensor])


def test_numpy_and_torch_mix_on_the_cpu():
    x, y = pytest.importorskip("torch").arange(4), np.arange(4.0)
    assert keepif.compact(y > 1, [x, y]) == 2
    assert x[:2].tolist() == y[:2].tolist() == [2, 3]


def test_torch_stream(torch_gpu):
    torch = torch_gpu.module
    x = torch.zeros(100_000, device="cuda")
    table = keepif.Table([x])
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        x[::2] = 1
        before = torch.cuda.memory_stats()["allocation.all.allocated"]
        table.compact(keepif.keep_if(x, keepif.greater(0.5)))
        assert not torch.cuda.current_stream().query()  # it did not wait
        assert torch.cuda.memory_stats()["allocation.all.allocated"] == before
        assert table.size() == 50_000


def test_torch_graph(torch_gpu):
    torch = torch_gpu.module
    ids, divisor = torch.arange(10, device="cuda"), torch_gpu.array(2)
    table = keepif.Table([ids])
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        table.compact(ids % divisor != 0)
        for waits in (table.size, lambda: keepif.compact(ids, [ids])):
            with pytest.raises(keepif.Error, match="cannot be captured"):
                waits()
    graph.replay()
    assert torch_gpu.live(table, ids) == [1, 3, 5, 7, 9]
    divisor.fill_(3)
    graph.replay()
    assert torch_gpu.live(table, ids) == [1, 5, 7]


def test_cupy_stream_and_graph(cupy):
    x = cupy.array(range(10))
    table = keepif.Table([x])
    with cupy.module.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        x -= 3
        table.compact(keepif.keep_if(x, keepif.greater(0)))
        graph = stream.end_capture()
        assert table.size() == 10
        graph.launch()
        graph.launch()
        assert cupy.live(table, x) == [1, 2, 3]


def test_torch_can_be_imported_afterwards():
    pytest.importorskip("torch")
    program = "import sys, keepif; assert 'torch' not in sys.modules; import torch"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
