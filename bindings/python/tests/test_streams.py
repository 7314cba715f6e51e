"""Streams, graphs, and the failures that a GPU reports late.

Whatever a test needs is allocated and compiled before a stream is delayed, since either may wait
for the whole device and so hide a race.
"""

from concurrent.futures import ThreadPoolExecutor

import keepif
import numpy as np
import pytest
from conftest import refuses

ROWS = 1000
ODD = np.arange(ROWS) % 2 == 1


def test_torch_stream(torch_gpu):
    torch = torch_gpu.module
    x = torch.zeros(100_000, device="cuda")
    table = keepif.Table([x])
    x[::2] = 0  # loads the kernel
    torch.cuda.synchronize()
    with torch_gpu.stream():
        torch_gpu.delay()
        x[::2] = 1
        before = torch.cuda.memory_stats()["allocation.all.allocated"]
        table.compact(keepif.keep_if(x, keepif.greater(0.5)))
        assert not torch.cuda.current_stream().query()  # it did not wait
        assert torch.cuda.memory_stats()["allocation.all.allocated"] == before
        assert table.size() == 50_000


def test_a_table_is_dropped_while_its_work_is_queued(gpu):
    full = gpu.module.full
    like = {"dtype": gpu.module.uint8, **({"device": "cuda"} if gpu.name == "torch_gpu" else {})}
    full((8,), 171, **like)
    x, mask = gpu.array(range(ROWS)), gpu.array(ODD)
    t = keepif.Table([x])
    sizes = [t._native.required_bytes(False), 8] * 8  # those of the scratch and the count
    side = gpu.stream()
    with side:
        gpu.delay()
        t.compact(mask)
    del t
    new = [full((size,), 171, **like) for size in sizes]
    gpu.synchronize()
    assert x[: ROWS // 2].tolist() == list(range(1, ROWS, 2))
    assert all((gpu.read(array) == 171).all() for array in new)


def test_a_table_follows_the_current_stream(gpu):
    x, mask = gpu.array(range(ROWS)), gpu.array(ODD)
    t = keepif.Table([x])
    with gpu.stream():
        gpu.delay()
        t.compact(mask)
    with gpu.stream():
        t.set_size(100)
        t.compact(mask)
    assert gpu.live(t, x) == list(range(3, 200, 4))
    with gpu.stream():
        gpu.delay()
        t.set_size(7)
    assert int(t.count) == 7


@pytest.mark.parametrize("verb", ["extract", "split", "append"])
def test_a_call_waits_for_each_table_that_it_names(gpu, verb):
    x, y = gpu.array(range(ROWS)), gpu.array(range(-ROWS, 0))
    mask, none, labels = gpu.array(ODD), gpu.array(ODD & False), gpu.array([0] * ROWS)
    t, box = keepif.Table([x]), keepif.Table([y])
    with gpu.stream():
        gpu.delay()
        t.compact(mask)
    with gpu.stream():
        gpu.delay()
        box.set_size(1)
    with gpu.stream():
        if verb == "extract":
            t.extract(none, box)
        elif verb == "split":
            t.split(labels, [box])
        else:
            box.append(t)
    assert gpu.live(box, y) == [-ROWS, *range(1, ROWS, 2)]


def test_a_mask_that_the_framework_makes_waits_too(gpu):
    x, mask, limit = gpu.array(range(ROWS)), gpu.array(ODD), gpu.array(10)
    assert int((x < limit).sum()) == 10
    t = keepif.Table([x])
    with gpu.stream():
        gpu.delay()
        t.compact(mask)
    t.compact(keepif.keep_if(x, keepif.less(limit)))
    assert gpu.live(t, x) == [1, 3, 5, 7, 9]


def test_a_refused_call_leaves_no_work_on_the_shared_scratch(gpu):
    x, y, mask = gpu.array(range(ROWS)), gpu.array(range(ROWS)), gpu.array(ODD)
    assert keepif.compact(mask, [y]) == ROWS // 2
    with gpu.stream():
        gpu.delay()
        selector = keepif.keep_if(y, keepif.less(3))
        refuses("external=True", "invalid_argument", keepif.compact, selector, [x])
        cuda = gpu.module.cuda
        assert (
            cuda.get_current_stream().done if gpu.name == "cupy" else cuda.current_stream().query()
        )


@pytest.mark.parametrize("asked", ["main", "inbox"])
@pytest.mark.parametrize("verb", ["append", "extract", "split"])
def test_a_failure_stops_every_table_that_it_named(xp, verb, asked):
    x, y = xp.array(range(10)), xp.array(range(20, 25))
    main, inbox = keepif.Table([x], 8), keepif.Table([y])
    none, labels = xp.array([False] * 5), xp.array([0] * 5)

    def step():
        if verb == "append":
            main.append(inbox)
        elif verb == "extract":
            inbox.extract(none, main)
        else:
            inbox.split(labels, [main])
        inbox.set_size(0)
        main.set_size(1)
        (main if asked == "main" else inbox).check()

    error = refuses("needs 13 rows", "overflow", step)
    assert (error.needed, error.capacity) == (13, 10)
    assert (xp.live(main, x), xp.live(inbox, y)) == ([*range(8)], [*range(20, 25)])
    main.set_size(5)
    main.append(inbox)
    inbox.set_size(0)
    assert (xp.live(main, x), inbox.size()) == ([*range(5), *range(20, 25)], 0)


def test_a_report_waits_for_the_other_stopped_tables(gpu):
    """It frees them too, so a verb that is queued on one must have had its turn by then."""
    main, inbox = keepif.Table([gpu.array(range(10))], 8), keepif.Table([gpu.array(range(5))])
    main.append(inbox)
    with gpu.stream():
        gpu.delay()
        inbox.set_size(0)
    refuses("needs 13 rows", "overflow", main.check)
    assert (main.size(), inbox.size()) == (8, 5)


def test_torch_graph(torch_gpu):
    torch = torch_gpu.module
    ids, divisor = torch.arange(10, device="cuda"), torch_gpu.array(2)
    gone = torch.zeros_like(ids)
    table, box = keepif.Table([ids]), keepif.Table([gone])
    with torch_gpu.stream():
        box.set_size(0)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        table.compact(ids % divisor != 0)
        table.extract(keepif.keep_if(ids, keepif.greater(divisor)), box)
        total = table.count + box.count
        for waits in (table.size, lambda: keepif.compact(ids > 0, [ids])):
            with pytest.raises(keepif.Error, match="cannot be captured"):
                waits()
    graph.replay()
    assert torch_gpu.live(table, ids) == [3, 5, 7, 9]
    divisor.fill_(5)
    graph.replay()
    assert torch_gpu.live(table, ids) == [7, 9]
    assert (torch_gpu.live(box, gone), int(total)) == ([1, 3], 4)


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


def test_each_thread_s_default_stream_is_another(cupy):
    x, mask = cupy.array(range(ROWS)), cupy.array(ODD)
    t = keepif.Table([x])

    def work():
        with cupy.module.cuda.Stream.ptds:
            cupy.delay()
            t.compact(mask)

    with ThreadPoolExecutor(1) as pool, cupy.module.cuda.Stream.ptds:
        assert t.size() == ROWS
        pool.submit(work).result()
        assert t.size() == ROWS // 2
