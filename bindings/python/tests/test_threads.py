"""Tables among threads and processes."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import keepif
import numpy as np
import pytest


def in_threads(work, count):
    start = threading.Barrier(count)
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(lambda i: (start.wait(), work(i)), range(count)))


def test_threads_do_not_share_scratch(xp):
    def work(i):
        step = i + 2
        for rows in range(30_000, 30_010):
            x = xp.array(range(rows))
            assert x[: keepif.compact(x % step == 0, [x])].tolist() == list(range(0, rows, step))

    in_threads(work, 4)


@pytest.mark.parametrize("verb", ["extract", "split", "append"])
def test_threads_share_an_outbox(xp, verb):
    """On a GPU, each thread has a stream of its own."""
    rows = 100_000
    none, labels = xp.array(np.zeros(rows, bool)), xp.array(np.zeros(rows, "i1"))
    send = {
        "extract": lambda t, box: t.extract(none, box),
        "split": lambda t, box: t.split(labels, [box]),
        "append": lambda t, box: box.append(t),
    }[verb]
    arrived = xp.array(np.zeros(8 * rows, "i8"))
    box = keepif.Table([arrived])

    def work(i):
        with xp.stream():
            send(tables[i], box)

    for _ in range(10):
        arrived[:] = -1
        box.set_size(0)
        tables = [keepif.Table([xp.array(np.arange(rows) + i * rows)]) for i in range(8)]
        in_threads(work, 8)
        assert box.size() == 800_000
        np.testing.assert_array_equal(np.sort(xp.read(arrived)), np.arange(8 * rows))


def test_tables_that_send_to_each_other_lose_nothing(xp):
    rows = 20_000
    arrays = [xp.array(np.arange(2 * rows) + i * rows) for i in range(2)]
    tables = [keepif.Table([array], rows) for array in arrays]
    mask = xp.array(np.arange(2 * rows) % 3 > 0)

    def work(i):
        with xp.stream():
            for _ in range(200):
                tables[i].extract(mask, tables[1 - i])

    in_threads(work, 2)
    live = xp.live(tables[0], arrays[0]) + xp.live(tables[1], arrays[1])
    assert sorted(live) == list(range(2 * rows))


FORKS = """
import multiprocessing, os
os.environ["OMP_NUM_THREADS"] = "4"
import keepif, numpy as np

def work(step):
    x = np.arange(1_000_000)
    kept = keepif.compact(x % step > 0, [x])
    return np.array_equal(x[:kept], np.flatnonzero(np.arange(1_000_000) % step))

threads = len(os.listdir("/proc/self/task"))
assert work(2)
assert len(os.listdir("/proc/self/task")) > threads, "the parent used no threads"
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert all(pool.map_async(work, [2, 3, 5, 7]).get(timeout=60))
assert work(3)
"""


def test_a_forked_child_after_threads_were_used():
    done = subprocess.run([sys.executable, "-c", FORKS], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
