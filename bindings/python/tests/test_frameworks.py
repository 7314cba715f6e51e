"""PyTorch's rules: autograd, tensors that move, and torch.compile."""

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


def test_a_count_that_has_moved():
    x = pytest.importorskip("torch").arange(3)
    table = keepif.Table([x])
    table.count.share_memory_()
    for call in (table.size, lambda: table.set_size(1), lambda: table.compact(x > 1)):
        with pytest.raises(keepif.Error, match="the count has moved"):
            call()


def test_tensors_that_have_no_plain_memory(torch_xp):
    x = torch_xp.array([1.0, 2.0])
    for tensor in (x.to_sparse(), x.to("meta")):
        with pytest.raises(keepif.Error, match=r"arrays\[1\] cannot be shared"):
            keepif.compact(x > 1, [x, tensor])


def test_numpy_and_torch_mix_on_the_cpu():
    x, y = pytest.importorskip("torch").arange(4), np.arange(4.0)
    assert keepif.compact(y > 1, [x, y]) == 2
    assert x[:2].tolist() == y[:2].tolist() == [2, 3]


def test_a_table_holds_the_memory_that_a_tensor_has_left(torch_xp):
    """Otherwise a smaller tensor could be given the same address, and pass for the old one."""
    x = torch_xp.array(range(100))
    table = keepif.Table([x])
    for _ in range(3):
        x.data = x.new_empty(0)
        x.data = x.new_zeros(99)
        with pytest.raises(keepif.Error, match="has moved"):
            table.compact(torch_xp.array([True] * 100))


WRITES = {
    "compact": lambda t, box, mask, out: t.compact(mask, old_to_new=out),
    "compact_unordered": lambda t, box, mask, out: t.compact_unordered(mask, new_to_old=out),
    "partition": lambda t, box, mask, out: t.partition(mask, out[0]),
    "extract": lambda t, box, mask, out: t.extract(mask, box),
    "split": lambda t, box, mask, out: t.split(out * 0, iter([box])),
    "append": lambda t, box, mask, out: t.append(box),
    "select_indices": lambda t, box, mask, out: t.select_indices(mask, out, out.new_zeros(())),
    "new_count": lambda t, box, mask, out: t.compact(mask, new_count=out[0]),
    "set_size": lambda t, box, mask, out: t.set_size(1),
    "size": lambda t, box, mask, out: t.size(),
}


@pytest.mark.parametrize(
    ("verb", "written"),
    [
        ("compact", {"rows", "count", "out"}),
        ("compact_unordered", {"rows", "count", "out"}),
        ("partition", {"rows", "count", "out"}),
        ("extract", {"rows", "count", "box rows", "box count"}),
        ("split", {"rows", "count", "box rows", "box count"}),
        ("append", {"rows", "count"}),
        ("select_indices", {"out"}),
        ("new_count", {"rows", "out"}),
        ("set_size", {"count"}),
        ("size", set()),
    ],
)
def test_autograd_is_told_of_each_write_and_of_no_other(torch_xp, verb, written):
    x, y, out = (torch_xp.array([1, 2, 3, 4]) for _ in range(3))
    t, box = keepif.Table([x], 3, for_partition=True), keepif.Table([y], 1)
    weight = torch_xp.array(1.0).requires_grad_()
    saved = {"rows": x, "count": t.count, "box rows": y, "box count": box.count, "out": out}
    losses = {name: (weight * tensor).sum() for name, tensor in saved.items()}
    expected = {name: float(tensor.sum()) for name, tensor in saved.items()}
    WRITES[verb](t, box, x > 1, out)
    t.check()
    for name, loss in losses.items():
        if name in written:
            with pytest.raises(RuntimeError, match="modified by an inplace operation"):
                loss.backward()
        else:
            assert float(torch_xp.module.autograd.grad(loss, weight)[0]) == expected[name]


def test_every_verb_in_a_compiled_function(torch_xp):
    torch = torch_xp.module

    def step(x, t, box, indices, count):
        x += 1
        t.compact(x > 2.5)
        t.compact_unordered(keepif.drop_if(x, keepif.equal(4)))
        t.partition(keepif.keep_if(x, keepif.between(0, np.float64(7.5))))
        t.extract(keepif.drop_where(x == 5), box)
        t.split((x == 6).int() - 1, [box])
        t.append(box)
        box.set_size(0)
        t.select_indices(x > 5.5, indices, count)
        t.check()
        y = x[: t.size()] * 2
        kept = keepif.compact(y > 7, {"y": y})
        inner = keepif.Table([y], kept)
        return y[: inner.size()] + t.count + t.capacity + count

    def run(function):
        x = torch_xp.array(range(8), "f4")
        t = keepif.Table([x], for_partition=True)
        box = keepif.Table([torch.zeros_like(x)], 0)
        return function(x, t, box, torch_xp.array([0] * 8), torch_xp.array(0)).tolist()

    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    torch.compiler.reset()
    compiled = torch.compile(step, backend=backend)
    assert run(compiled) == run(compiled) == run(step) == [28, 24, 26]
    assert graphs


def test_the_first_call_of_all_may_be_compiled(torch_xp):
    program = f"""if True:
        import keepif, torch
        x = torch.arange(6.0, device="{torch_xp.array([0]).device}")
        t = keepif.Table([x.clone()])
        assert "torch._dynamo" not in __import__("sys").modules

        @torch.compile(backend="aot_eager")
        def step(x):
            t.compact(x > 2.5)
            return x[: keepif.compact(x > 2.5, [x])] + t.count

        assert step(x).tolist() == [6, 7, 8]
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "keepif" not in done.stderr


def test_a_call_while_the_compiler_is_loading():
    pytest.importorskip("torch")
    program = """if True:
        import sys, keepif, numpy as np, torch
        counts = []

        class Interrupter:
            def find_spec(self, name, *rest):
                if name.startswith("torch._dynamo."):
                    counts.append(keepif.compact(np.array([True, False]), [np.arange(2)]))

        sys.meta_path.insert(0, Interrupter())
        import torch._dynamo
        assert set(counts) == {1}
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_torch_can_be_imported_afterwards():
    pytest.importorskip("torch")
    program = "import sys, keepif; assert 'torch' not in sys.modules; import torch"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
