"""Bad input names the array and the cause, and changes nothing."""

import pickle

import keepif
import numpy as np
import pytest
from conftest import refuses

SIX = [5, 2, 9, 4, 7, 6]
EVEN = [False, True] * 3


def test_bad_arrays(xp):
    x, wide = xp.array(SIX), xp.array(np.zeros([6, 4]))
    cube = xp.array(np.zeros([3, 4, 6])).swapaxes(0, 2)
    for other, phrase, code in [
        (x, "arrays['x'] and arrays['y'] are the same array", "overlap"),
        (wide[:5], "arrays['y'] has 5 rows but the table has 6", "invalid_argument"),
        (wide[:, 0], "arrays['y'] is a strided view", "invalid_argument"),
        (wide[:, :2], "arrays['y'] is a strided view", "invalid_argument"),
        (cube[:, :3], "arrays['y'] is a strided view", "invalid_argument"),
        (xp.array(range(12))[::2], "arrays['y'] is a strided view", "invalid_argument"),
        (xp.array(3), "arrays['y'] has no dimensions", "invalid_argument"),
        (SIX, "arrays['y'] is a list", "invalid_argument"),
    ]:
        refuses(phrase, code, keepif.compact, xp.array(EVEN), {"x": x, "y": other})
    refuses("arrays[0] and arrays[1] overlap", "overlap", keepif.Table, [x[:4], x[2:]])
    refuses("a list or a dict", "invalid_argument", keepif.compact, xp.array(EVEN), wide)
    refuses("empty", "invalid_argument", keepif.compact, xp.array(EVEN), [])
    assert x.tolist() == SIX


def test_numpy_arrays_that_cannot_be_rearranged():
    frozen = np.arange(6)
    frozen.flags.writeable = False
    for array, phrase in [
        (frozen, "is read-only"),
        (np.array([None] * 6), "holds Python objects"),
        (np.ma.array(SIX, mask=EVEN), "is a masked array"),
        (np.arange(6)[::-1], "is a strided view"),
        (np.zeros(6, "i1,f8")["f1"], "is a strided view"),
        (np.lib.stride_tricks.as_strided(np.arange(9), [6, 3], [8, 8]), "is a strided view"),
    ]:
        refuses(f"arrays[0] {phrase}", "invalid_argument", keepif.compact, np.array(EVEN), [array])
    assert keepif.compact(keepif.keep_where(frozen), [np.arange(6)]) == 5  # a mask is only read


def test_jax_arrays_are_immutable():
    array = pytest.importorskip("jax.numpy").arange(6)
    refuses("is a JAX array, which is immutable", "invalid_argument", keepif.Table, [array])


def test_bad_selectors_and_options(xp):
    x = xp.array(SIX)
    t = keepif.Table([x])
    mask, other = xp.array(EVEN), xp.array(SIX, "u1")
    for selector, phrase in [
        (mask[:5], "the mask has 5 rows but the table has 6"),
        (keepif.keep_where(xp.array(SIX, "f4")), "the mask holds floating-point numbers"),
        (xp.array(np.ones([6, 2], bool)), "the mask must have one number for each row"),
        (xp.array(EVEN * 2)[::2], "the mask is a strided view"),
        (None, "the mask is a NoneType"),
        (keepif.keep_if(other, keepif.less(3)), "pass external=True"),
        (keepif.keep_if(other, keepif.less(xp.array(3))), "pass external=True"),
        (keepif.keep_if(x, keepif.equal(None)), "the threshold None is not a number"),
        (keepif.keep_if(x, keepif.equal("5")), "the threshold '5' is not a number"),
        (keepif.keep_if(x, keepif.less(xp.array([1, 2]))), "cannot be compared with the threshold"),
        (keepif.keep_if(xp.array(SIX, "f2"), keepif.less(3)), "make a mask"),
    ]:
        refuses(phrase, "invalid_argument", t.compact, selector)
    refuses("overlaps arrays[0]", "overlap", t.compact, mask, old_to_new=x)
    refuses("32- or 64-bit", "invalid_argument", t.compact, mask, new_to_old=other)
    refuses("the first row is 7", "bad_first_row", t.compact, mask, first_row=7)
    refuses("for_partition=True", "workspace_too_small", t.partition, mask)
    refuses("set_size was given 7", "bad_count", t.set_size, 7)
    with pytest.raises(TypeError, match="'first'"):
        t.compact(mask, first=1)
    with pytest.raises(TypeError, match="pass a mask"):
        keepif.keep_if(x, lambda value: value > 0)
    assert xp.live(t, x) == SIX
    t.compact(mask)
    assert xp.live(t, x) == [2, 4, 6]


@pytest.mark.parametrize("dtype", ["i8", "i4", "u1"])
@pytest.mark.parametrize("indices", [[0, 1, 2, 3], [1, 3], []])
def test_indices_are_not_taken_for_a_mask(xp, indices, dtype):
    ids = xp.array([11, 12, 13, 14])
    t, box = keepif.Table([ids], for_partition=True), keepif.Table([xp.array([0] * 4)], 0)
    selector = xp.array(indices, dtype)
    for call, *more in [
        (keepif.compact, [ids]),
        (keepif.compact_unordered, [ids]),
        (keepif.partition, [ids]),
        (t.compact,),
        (t.compact_unordered,),
        (t.partition,),
        (t.extract, box),
        (t.select_indices, xp.array([0] * 4), xp.array(0)),
    ]:
        error = refuses("keepif.keep_where(mask)", "invalid_argument", call, selector, *more)
        assert "mask[indices] = True" in str(error)
    assert xp.live(t, ids) == [11, 12, 13, 14]

    mask = xp.array([False] * 4)
    mask[xp.array(indices, "i8")] = True
    t.compact(mask)
    assert xp.live(t, ids) == [11 + i for i in indices]


def test_messages_hold_the_names_as_they_are():
    x, empty = np.arange(6), np.zeros([6, 0])
    arrays = {"column 0 keepif::stay": x, "a": empty, "{1}": x}
    error = refuses("", "overlap", keepif.Table, {"a": empty, "b": x, "c": x[:]})
    assert str(error).startswith("arrays['b'] and arrays['c'] are the same array")
    with pytest.raises(keepif.Error) as caught:
        keepif.Table(arrays)
    assert str(caught.value).startswith("arrays['column 0 keepif::stay'] and arrays['{1}'] are")


def test_remedies_are_written_for_python():
    wide = np.zeros([6, 2], "i8")
    t, box = keepif.Table({"wide": wide}), keepif.Table({"wide": wide.copy()}, 0)
    part = wide.reshape(-1)[:6]
    key = keepif.keep_if(part, keepif.less(1))
    refuses("select by a mask", "invalid_argument", t.compact, key)
    refuses("arrays['wide']", "invalid_argument", t.compact, key)
    refuses("pass a copy of it", "overlap", t.split, part, [box])


def test_an_error_can_cross_between_processes():
    full = keepif.Table([np.arange(2)])
    error = refuses("needs 5 rows", "overflow", full.append, keepif.Table([np.arange(3)]))
    copy = pickle.loads(pickle.dumps(error))
    assert (str(copy), copy.code, copy.needed, copy.capacity) == (str(error), "overflow", 5, 2)


def test_errors_that_the_device_finds(xp):
    x = xp.array(SIX)
    t = keepif.Table([x])
    small = keepif.Table([xp.array([0, 0])], 0)
    mask = xp.array(EVEN)

    def refuses_at_check(phrase, code, call, *arguments):
        error = refuses(phrase, code, lambda: (call(*arguments), t.check()))
        assert x.tolist() == SIX and small.size() == 0
        return error

    error = refuses_at_check("outbox 0 needs 3 rows", "overflow", t.extract, mask, small)
    assert (error.needed, error.capacity) == (3, 2)
    refuses_at_check("keepif.STAY", "bad_label", t.split, x, [small])
    t.count[...] = 7
    refuses_at_check("the count of the table is 7", "bad_count", t.compact, mask)
    t.set_size(4)
    t.extract(mask, small)
    assert xp.live(t, x) == [2, 4]


def test_tables_that_do_not_match(xp):
    square = np.zeros([6, 2, 2], "f4")
    t = keepif.Table([xp.array(square)], 0)
    for arrays, phrase in [
        ([xp.array(square, "i4")], "int32 rows of shape [2, 2] in the source"),
        ([xp.array(square).reshape(6, 4)], "rows of shape [4] in the source"),
        ([xp.array(square).swapaxes(1, 2)], "with axes [1, 2] fastest first"),
        ([xp.array(square), xp.array(SIX)], "no array in the table"),
    ]:
        refuses(phrase, "table_mismatch", t.append, keepif.Table(arrays))
    refuses("each table needs its own", "overlap", t.append, t)
    refuses("not a keepif.Table", "invalid_argument", t.append, [square])
    assert t.size() == 0


def test_mixed_devices_and_frameworks(torch_gpu, cupy):
    x, mask = torch_gpu.array(SIX), torch_gpu.array(EVEN)
    for selector, arrays, phrase, code in [
        (mask, [x, x.cpu()], "arrays[1] is on the CPU but", "wrong_memory_space"),
        (mask.cpu(), [np.array(SIX), x], "arrays[1] is on GPU 0 but", "wrong_memory_space"),
        (np.array(EVEN), [x], "the mask is on the CPU", "wrong_memory_space"),
        (mask, [x, cupy.array(SIX)], "arrays[1] is from cupy", "invalid_argument"),
    ]:
        refuses(phrase, code, keepif.compact, selector, arrays)
    assert x.tolist() == SIX
    on_gpu, on_cpu = keepif.Table([x], 0), keepif.Table([x.cpu()], 0)
    refuses("the source is on the CPU", "wrong_memory_space", on_gpu.append, on_cpu)
    refuses("the source is on GPU 0", "wrong_memory_space", on_cpu.append, on_gpu)
    refuses("in the source", "table_mismatch", on_gpu.append, keepif.Table([cupy.array(SIX)]))
