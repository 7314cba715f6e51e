"""Bad input names the array and the cause, and changes nothing."""

import keepif
import numpy as np
import pytest

SIX = [5, 2, 9, 4, 7, 6]
EVEN = [False, True] * 3


def refuses(phrase, code, call, *arguments, **options):
    with pytest.raises(keepif.Error) as caught:
        call(*arguments, **options)
    assert phrase in str(caught.value)
    assert caught.value.code == code
    return caught.value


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
    assert keepif.compact(frozen, [np.arange(6)]) == 5  # a mask is only read


def test_jax_arrays_are_immutable():
    array = pytest.importorskip("jax.numpy").arange(6)
    refuses("is a JAX array, which is immutable", "invalid_argument", keepif.Table, [array])


def test_bad_selectors_and_options(xp):
    x = xp.array(SIX)
    t = keepif.Table([x])
    mask, other = xp.array(EVEN), xp.array(SIX, "u1")
    for selector, phrase in [
        (mask[:5], "the mask has 5 rows but the table has 6"),
        (xp.array(SIX, "f4"), "the mask holds floating-point numbers"),
        (xp.array(np.ones([6, 2], bool)), "the mask must have one number for each row"),
        (xp.array(EVEN * 2)[::2], "the mask is a strided view"),
        (None, "the mask is a NoneType"),
        (keepif.keep_if(other, keepif.less(3)), "pass external=True"),
        (keepif.keep_if(x, keepif.less(0.5)), "cannot hold the threshold 0.5"),
        (keepif.keep_if(other, keepif.less(256), external=True), "cannot hold the threshold 256"),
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
