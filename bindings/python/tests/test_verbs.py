import gc
import weakref

import keepif
import numpy as np
import pytest

SIX = [5, 2, 9, 4, 7, 6]


def unordered(mask):
    kept = np.flatnonzero(mask)
    order = np.arange(len(kept))
    order[~mask[: len(kept)]] = kept[kept >= len(kept)]
    return order


ORDERS = {
    keepif.compact: np.flatnonzero,
    keepif.partition: lambda mask: np.argsort(~mask, kind="stable"),
    keepif.compact_unordered: unordered,
}


@pytest.mark.parametrize("verb", ORDERS)
@pytest.mark.parametrize("rows", [0, 1, 2, 1000, 69_001])
def test_one_line(xp, verb, rows):
    random = np.random.default_rng(rows)
    mask = random.random(rows) < 0.6
    kinds = [("f4", []), ("f8", [3]), ("i8", []), ("u1", [3]), ("f2", [15, 3]), ("c8", [1])]
    before = [(random.random([rows, *shape]) * 200).astype(dtype) for dtype, shape in kinds]
    before += [mask.copy(), np.zeros([rows, 0, 3])]
    arrays = [xp.array(each) for each in before]
    kept = verb(xp.array(mask), arrays)
    assert type(kept) is int and kept == mask.sum()
    order = ORDERS[verb](mask)
    for old, new in zip(before, arrays, strict=True):
        np.testing.assert_array_equal(xp.read(new)[: len(order)], old[order])


def test_a_dict_and_a_mask_that_is_a_column(xp):
    arrays = {"x": xp.array(SIX), "alive": xp.array([0, 2, 0, 255, 1, 128], "u1")}
    assert keepif.compact(keepif.keep_where(arrays["alive"]), arrays) == 4
    assert arrays["x"][:4].tolist() == [2, 4, 7, 6]
    assert arrays["alive"][:4].tolist() == [2, 255, 1, 128]


VIEWS = {
    "offset": ([12, 3], lambda a: a[1:11]),
    "planes": ([3, 10], lambda a: a.T),
    "pitched planes": ([3, 13], lambda a: a[:, 2:12].T),
    "planes of rows": ([4, 10, 3], lambda a: a.swapaxes(0, 1)),
    "planes of two axes": ([2, 3, 10], lambda a: a.swapaxes(0, 2)),
    "axes swapped in a row": ([10, 2, 3], lambda a: a.swapaxes(1, 2)),
    "one plane": ([3, 10], lambda a: a[1]),
    "new axis": ([10], lambda a: a[:, None]),
}


@pytest.mark.parametrize("name", VIEWS)
def test_views_change_their_own_elements_alone(xp, name):
    shape, view = VIEWS[name]
    expected = np.arange(np.prod(shape), dtype="f4").reshape(shape)
    base = xp.array(expected)
    mask = np.arange(10) % 3 != 0
    view(expected)[:] = view(expected)[np.argsort(~mask, kind="stable")]
    assert keepif.partition(xp.array(mask), [view(base)]) == 6
    np.testing.assert_array_equal(xp.read(base), expected)


@pytest.mark.parametrize("dtype", ["M8[s]", "U5", ">f8", "g", "i1,f8,S3"])
def test_numpy_dtypes_that_dlpack_lacks(dtype):
    array = np.arange(4).astype(dtype)
    expected = array[[1, 3]]
    assert keepif.compact(np.arange(4) % 2 == 1, [array]) == 2
    np.testing.assert_array_equal(array[:2], expected)


@pytest.mark.parametrize("dtype", ["bfloat16", "float8_e4m3fn"])
def test_torch_dtypes_that_numpy_lacks(torch_xp, dtype):
    array = torch_xp.array(SIX, "f4").to(getattr(torch_xp.module, dtype))
    assert keepif.compact(torch_xp.array([False, True] * 3), [array]) == 3
    assert array.float()[:3].tolist() == [2, 4, 6]


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8", "u1", "f4", "f8"])
def test_comparisons(xp, dtype):
    for comparison, kept in [
        (keepif.greater(5), [9, 7, 6]),
        (keepif.greater_equal(6), [9, 7, 6]),
        (keepif.less(5), [2, 4]),
        (keepif.less_equal(np.int64(4)), [2, 4]),
        (keepif.equal(5), [5]),
        (keepif.not_equal(5), [2, 9, 4, 7, 6]),
        (keepif.between(5, 7), [5, 6]),
        (keepif.is_finite(), SIX),
    ]:
        x = xp.array(SIX, dtype)
        assert x[: keepif.partition(keepif.keep_if(x, comparison), [x])].tolist() == kept
        assert keepif.compact(keepif.drop_if(x, comparison), [x]) == 6 - len(kept)


def test_thresholds_round_as_numpy_does_and_nan_fails(xp):
    keys = np.array([0.1, np.nan, 0.2, -np.inf], "f4")
    x, ids = xp.array(keys), xp.array(range(4))
    kept = keepif.partition(keepif.keep_if(x, keepif.greater(0.1), external=True), [ids])
    assert ids[:kept].tolist() == np.flatnonzero(keys > 0.1).tolist() == [2]
    assert keepif.compact(keepif.drop_if(x, keepif.less_equal(0.1)), [x]) == 2


def test_every_verb_of_a_table(xp):
    x, gone = xp.array(SIX), xp.array([0] * 6)
    t = keepif.Table([x], for_partition=True)
    outbox = keepif.Table([gone], 0)
    indices, output = xp.array([0] * 6, "i4"), xp.array([0])
    even = xp.array([False, True] * 3)

    t.select_indices(keepif.drop_where(even), indices, output)
    assert indices[: int(output[0])].tolist() == [0, 2, 4]
    t.partition(even, output)
    assert (x.tolist(), t.size(), int(t.count), int(output[0])) == ([2, 4, 6, 5, 9, 7], 3, 3, 3)
    t.set_size(t.capacity)
    t.compact_unordered(keepif.keep_if(x, keepif.greater(2)))
    assert xp.live(t, x) == [7, 4, 6, 5, 9]
    t.extract(keepif.keep_if(x, keepif.greater(4)), outbox)
    t.split(xp.array([keepif.STAY, 0, keepif.DISCARD, keepif.STAY, 9, 9], "i1"), [outbox])
    t.append(outbox)
    assert xp.live(t, x) == [7, 9, 4, 6]
    assert xp.live(outbox, gone) == [4, 6]


@pytest.mark.parametrize("on_device", [False, True])
def test_options(xp, on_device):
    x = xp.array(SIX)
    t = keepif.Table([x], 5)
    to_new, to_old, count = xp.array([7] * 6, "i4"), xp.array([7] * 6), xp.array(0)
    t.compact(
        keepif.keep_if(x, keepif.greater(5)),
        first_row=xp.array(1) if on_device else 1,
        old_to_new=to_new,
        new_to_old=to_old,
        new_count=count,
    )
    assert (x[:3].tolist(), int(count), t.size()) == ([5, 9, 7], 3, 5)
    assert to_new.tolist() == [0, -1, 1, -1, 2, 7]
    assert to_old.tolist() == [0, 2, 4, 7, 7, 7]


def test_dicts_match_by_key():
    a = {"x": np.array([1, 2]), "y": np.array([3, 4])}
    b = {"y": np.array([0, 0]), "x": np.array([0, 0])}
    keepif.Table(b, 0).append(keepif.Table(a))
    assert (b["x"].tolist(), b["y"].tolist()) == ([1, 2], [3, 4])


def test_a_table_keeps_its_arrays_alive_and_no_longer():
    x = np.arange(5)
    watch = weakref.ref(x)
    t = keepif.Table([x])
    del x
    gc.collect()
    t.compact(np.arange(5) > 2)
    assert watch()[:2].tolist() == [3, 4]
    del t
    assert watch() is None
