"""Which arrays and collections are taken, and that none is changed in part."""

from collections import UserDict, UserList
from collections.abc import Sequence

import keepif
import numpy as np
import pytest
from conftest import refuses

K = [False, True, False, True]
INVALID = "invalid_argument"


def refused_in_every_role(array, plain, mask, phrase):
    """`array` and `plain` hold four integers."""
    t, box = keepif.Table([plain]), keepif.Table([plain + 0], 0)
    refuses(f"arrays[1] {phrase}", INVALID, keepif.compact, mask, [plain, array])
    refuses(f"arrays[0] {phrase}", INVALID, keepif.Table, [array])
    refuses(f"the mask {phrase}", INVALID, t.compact, keepif.keep_where(array))
    key = keepif.keep_if(array, keepif.less(2), external=True)
    refuses(f"the key {phrase}", INVALID, t.compact, key)
    refuses(f"labels {phrase}", INVALID, t.split, array, [box])
    refuses(f"old_to_new {phrase}", INVALID, t.compact, mask, old_to_new=array)
    assert t.size() == 4


def test_masked_arrays():
    class Readings(np.ma.MaskedArray):
        pass

    for kind in (np.ma.MaskedArray, Readings):
        refused_in_every_role(kind(np.arange(4)), np.arange(4), np.array(K), "is a masked array")
        for hidden, expected in [(np.ma.nomask, [1, 3]), ([0, 1, 0, 0], [None, 3])]:
            array = kind(np.arange(4), mask=hidden)
            array.mask = np.ma.getmaskarray(array)
            assert keepif.compact(np.array(K), [array.data, array.mask]) == 2
            assert array[:2].tolist() == expected


def test_subclasses(xp):
    plain, mask = xp.array(range(4)), xp.array(K)

    class Tagged(type(plain)):
        pass

    is_tensor = xp.name.startswith("torch")
    array = (plain + 0).as_subclass(Tagged) if is_tensor else (plain + 0).view(type=Tagged)
    refused_in_every_role(array, plain, mask, "is a Tagged, a subclass of")
    view = array.as_subclass(type(plain)) if is_tensor else array.view(type=type(plain))
    assert keepif.compact(mask, [view]) == 2
    assert array.tolist()[:2] == [1, 3]


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_subclasses_that_are_plain_memory(tmp_path):
    mapped = np.memmap(tmp_path / "rows", "i8", "w+", shape=4)
    mapped[:] = range(4)
    matrix = np.matrix(np.arange(8).reshape(4, 2))
    records = np.rec.fromarrays([np.arange(4), np.arange(4.0)], names="a,b", aligned=True)
    assert keepif.compact(np.array(K), [mapped, matrix, records]) == 2
    mapped.flush()
    assert np.fromfile(tmp_path / "rows", "i8")[:2].tolist() == records.a[:2].tolist() == [1, 3]
    assert matrix[:2].tolist() == [[2, 3], [6, 7]]


def test_tensors_whose_sign_is_not_in_their_memory(torch_xp):
    z = torch_xp.array([1 + 2j, 3 - 4j])
    refuses("use tensor.resolve_conj()", INVALID, keepif.Table, [z.conj()])
    refuses("use tensor.resolve_neg()", INVALID, keepif.Table, [z[:1].conj().imag])
    negated = torch_xp.module._neg_view(torch_xp.array(range(4)))
    refused_in_every_role(negated, torch_xp.array(range(4)), torch_xp.array(K), "is a negated view")
    out = z * 0
    keepif.Table([out], 0).append(keepif.Table([z.conj().resolve_conj()]))
    assert out.tolist() == [1 - 2j, 3 + 4j]


def test_a_tangent_is_not_left_behind(torch_xp):
    forward_ad = torch_xp.module.autograd.forward_ad
    mask = torch_xp.array(K)
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(*(torch_xp.array(range(i, i + 4), "f4") for i in (0, 10)))
        refuses("has a forward-mode tangent", INVALID, keepif.compact, mask, [dual])
        assert keepif.compact(mask, forward_ad.unpack_dual(dual)) == 2
        assert [part[:2].tolist() for part in forward_ad.unpack_dual(dual)] == [[1, 3], [11, 13]]


def test_tensors_inside_vmap(torch_xp):
    rows, mask = torch_xp.array(np.zeros([2, 4])), torch_xp.array(K)
    each = torch_xp.module.vmap(lambda row: row + keepif.compact(mask, [row]))
    refuses("arrays[0] cannot be shared", INVALID, each, rows)


@pytest.mark.parametrize("align", [False, True])
def test_some_fields_of_a_record_array(align):
    dtype = np.dtype([("x", "u1"), ("y", "u1"), ("z", "f8")], align=align)
    raw = np.zeros(4 * dtype.itemsize, "u1")
    for rows in (np.zeros(4, dtype), raw.view(dtype), np.frombuffer(bytearray(raw), dtype)):
        rows["x"] = rows["y"] = range(4)
        for fields in (["x", "z"], ["x", "y"], ["y", "z"], ["z", "x"], ["y"]):
            for view in (rows[fields], rows[fields][:], rows[fields].view(np.recarray)):
                refuses("gaps between its fields", INVALID, keepif.compact, np.array(K), [view])
        assert rows["y"].tolist() == [0, 1, 2, 3]
        own = rows[["x", "z"]].copy()
        assert keepif.compact(np.array(K), [own, rows.view(f"V{dtype.itemsize}")]) == 2
        assert own["x"][:2].tolist() == rows["y"][:2].tolist() == [1, 3]


def test_padding_is_not_a_hidden_field():
    rows = np.zeros(6, np.dtype([("a", "u1"), ("b", "f8", 2)], align=True))
    rows["a"] = range(6)
    assert keepif.compact(np.array(K), [rows[2:].view(np.recarray)]) == 2
    assert rows["a"][:4].tolist() == [0, 1, 3, 5]


class Key:
    def __repr__(self):
        return "key"


def test_keys_that_print_alike(xp):
    a, b = Key(), Key()
    source = {a: xp.array(range(4)), b: xp.array(range(10, 14))}
    assert keepif.compact(xp.array(K), source) == 2
    target = {b: xp.array([0, 0]), a: xp.array([0, 0])}
    t = keepif.Table(target, 0)
    t.append(keepif.Table(source, 2))
    assert (xp.live(t, target[a]), xp.live(t, target[b])) == ([1, 3], [11, 13])
    strangers = keepif.Table({Key(): array for array in source.values()}, 0)
    refuses("no array in the source", "table_mismatch", t.append, strangers)


def test_tensors_as_keys(torch_xp):
    """An optimizer keeps its state so."""
    state = {torch_xp.array([0, 0]): torch_xp.array(range(i, i + 4)) for i in (0, 10)}
    gone = {key: torch_xp.array([0, 0]) for key in reversed(state)}
    keepif.Table(state).extract(torch_xp.array(K), keepif.Table(gone, 0))
    assert [state[key][:2].tolist() for key in state] == [[1, 3], [11, 13]]
    assert [gone[key].tolist() for key in state] == [[0, 2], [10, 12]]


def test_a_list_does_not_match_a_dict_in_another_order():
    as_list = keepif.Table([np.zeros(2) for _ in range(11)], 0)
    as_dict = keepif.Table({i: np.zeros(2) for i in range(11)})
    refuses("in another order", "table_mismatch", as_list.append, as_dict)


def test_collections_that_hand_out_copies(tmp_path):
    class Copies(Sequence):
        def __len__(self):
            return 1

        def __getitem__(self, index):
            return [np.arange(4)][index]

    class CopyingDict(dict):
        def __getitem__(self, key):
            return super().__getitem__(key).copy()

    np.savez(tmp_path / "rows.npz", x=np.arange(4))
    with np.load(tmp_path / "rows.npz") as archive:
        for arrays in (archive, Copies(), CopyingDict(x=np.arange(4))):
            refuses("is a new copy each time", INVALID, keepif.compact, np.array(K), arrays)
            refuses("is a new copy each time", INVALID, keepif.Table, arrays)
        loaded = dict(archive)
    assert keepif.compact(np.array(K), loaded) == 2
    assert loaded["x"][:2].tolist() == [1, 3]


def test_collections_that_hand_out_the_same_memory(xp):
    class Views(UserDict):
        def __getitem__(self, key):
            return self.data[key][:]

    for wrap in (lambda x: Views(x=x), lambda x: UserDict(x=x), lambda x: UserList([x])):
        x = xp.array(range(4))
        assert keepif.compact(xp.array(K), wrap(x)) == 2
        assert x[:2].tolist() == [1, 3]


def in_planes(xp, values):
    """The values, in Fortran's order."""
    backwards = xp.array(np.ascontiguousarray(values.T))
    return backwards.swapaxes(0, values.ndim - 1)


@pytest.mark.parametrize("shape", [[3], [3, 2]])
@pytest.mark.parametrize("rows", [0, 1])
def test_short_arrays_take_their_partner_s_layout(xp, rows, shape):
    values = np.arange(1, 1 + 4 * np.prod(shape), dtype="f4").reshape(4, *shape)
    long, short = in_planes(xp, values), in_planes(xp, -values[:rows])
    t, small = keepif.Table([long], 2), keepif.Table([short])

    t.append(small)
    assert xp.live(t, long) == values[:2].tolist() + (-values[:rows]).tolist()
    small.set_size(0)
    t.extract(xp.array([rows == 0, True, True, True]), small)
    assert xp.live(small, short) == values[:rows].tolist()
    small.split(xp.array([1] * rows, "i4"), [keepif.Table([in_planes(xp, values[:0])]), t])
    assert small.size() == 0
    expected = [values[1], -values[0], values[0]] if rows else values[:2]
    assert xp.live(t, long) == np.array(expected).tolist()

    small.set_size(rows)
    refuses("needs", "overflow", lambda: (small.append(t), small.check()))
    assert (small.size(), t.size()) == (rows, 2 + rows)


def test_a_single_row_in_planes(xp):
    point = in_planes(xp, np.array([[7, 0, 9]]))
    for threshold in (8, xp.array(8)):
        assert keepif.compact(keepif.keep_if(point[:, 2], keepif.greater(threshold)), [point]) == 1
        assert keepif.compact(keepif.keep_if(point[:, 0], keepif.greater(threshold)), [point]) == 0
    pitched = in_planes(xp, np.zeros([5, 3], "i8"))[:1]
    box = keepif.Table([pitched], 0)
    keepif.Table([point]).split(point[:, 1], [box])
    assert xp.live(box, pitched) == [[7, 0, 9]]


def test_layouts_that_really_differ(xp):
    values = np.zeros([4, 3, 2])
    t = keepif.Table([xp.array(values)], 0)
    for rows in (1, 2):
        source = keepif.Table([in_planes(xp, values[:rows])])
        refuses("with axes [1, 2] fastest first", "table_mismatch", t.append, source)
    flat = keepif.Table([xp.array(values[:, :, 0])], 0)
    source = keepif.Table([in_planes(xp, values[:, :, 0])])
    refuses("in 3 planes in the source", "table_mismatch", flat.append, source)
