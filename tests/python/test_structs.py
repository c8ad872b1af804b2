"""Structs, tiling data and specialisation."""

import ctypes
import dataclasses
import struct
from collections import namedtuple

import numpy as np
import pytest

import ascjit

GIVEN = {"rows": 3, "scale": 0.5, "shape": [4, 5, 6], "extent": {"low": -1, "high": 7}}
SEEN = [3, 0.5, 4, 5, 6, 7]
PACKED = struct.pack("If3i2h", 3, 0.5, 4, 5, 6, -1, 7)
RECORD = np.dtype(
    [
        ("rows", "u4"),
        ("scale", "f4"),
        ("shape", "i4", 3),
        ("extent", [("low", "i2"), ("high", "i2")]),
    ]
)
# Other types in another order: a record goes by its names.
LOOSE = np.dtype(
    [("extent", RECORD["extent"]), ("shape", "i8", 3), ("scale", "f8"), ("rows", "u1")]
)


class CTiling(ctypes.Structure):
    _fields_ = (("words", ctypes.c_uint32 * 6),)


@pytest.mark.parametrize("name", ["by_value", "by_pointer"])
@pytest.mark.parametrize(
    "tiling",
    [
        GIVEN,
        dict(reversed(GIVEN.items())),
        GIVEN | {"rows": np.uint8(3), "scale": np.float32(0.5), "shape": ([4, 5], np.int64(6))},
        {"rows": 3, "scale": 0.5, "shape": np.array([4, 5]), "shape[2]": 6}
        | {"extent.low": 0, "extent.high": 7},
        dataclasses.make_dataclass("Tiling", list(GIVEN))(**GIVEN),
        namedtuple("Tiling", list(GIVEN))(**GIVEN),
        PACKED,
        np.frombuffer(PACKED, np.uint32),
        np.frombuffer(PACKED, RECORD),
        np.frombuffer(PACKED, RECORD)[0],
        np.array(((-1, 7), (4, 5, 6), 0.5, 3), LOOSE),
        CTiling.from_buffer_copy(PACKED),
    ],
)
def test_a_struct_has_many_forms(kernels, name, tiling):
    out = np.zeros(6, np.float32)
    kernels.kernel(name)[1](out, tiling)
    assert list(out) == SEEN


@pytest.mark.parametrize(
    ("tiling", "words"),
    [
        (GIVEN | {"cols": 1}, r"no field 'cols'; its fields are rows, scale, shape\[3\]"),
        *((GIVEN | {"cols": value}, "no field 'cols'") for value in ({"a": "b"}, "3", None)),
        (GIVEN | {"extent": {"mid": 1}}, "no field 'extent.mid'"),
        (GIVEN | {"rows": -1}, "cannot hold the number -1 in field 'rows'"),
        (GIVEN | {"rows": "3"}, "needs a number.* for field 'rows'"),
        (GIVEN | {"shape": [1, 2, 3, 4]}, r"4 values in shape\[3\]"),
        (GIVEN | {"shape[3]": 1}, r"no element shape\[3\]; the index goes from 0 to 2"),
        (PACKED[:-4], "24 bytes"),
        (np.zeros(2, LOOSE), "laid out as"),
        (5, "given a value of type int"),
    ],
)
@pytest.mark.parametrize("name", ["by_value", "by_pointer"])
def test_a_wrong_struct_is_refused_by_name(kernels, name, tiling, words):
    with pytest.raises(ascjit.ArgumentError, match=f"'tiling' .*{words}"):
        kernels.kernel(name)[1](np.zeros(6, np.float32), tiling)


def test_fields_that_are_left_out_are_zero_with_a_warning(kernels):
    out = np.ones(6, np.float32)
    with pytest.warns(UserWarning, match="are 0: scale, extent.low, extent.high") as caught:
        kernels.kernel("by_value")[1](out, {"rows": 3, "shape": [4]})
    assert list(out) == [3, 0, 4, 0, 0, 0]
    assert caught[0].filename == __file__


def test_an_array_of_records_is_changed_in_place():
    kernel = ascjit.compile("""
        #include "kernel_operator.h"
        struct Pair { uint8_t tag; double value; };
        struct Plan { Pair pairs[2]; };
        __global__ __aicore__ void copy(__gm__ Pair* out, Plan plan) {
          for (int i = 0; i < 2; ++i) out[i] = plan.pairs[1 - i];
        }""").kernel()
    dtype = ascjit.struct_dtype(kernel.signature.parameters[0])
    assert dtype == np.dtype([("tag", "u1"), ("value", "f8")], align=True)
    out = np.zeros(2, dtype)
    kernel[1](out, {"pairs": [{"tag": 1, "value": 0.1}, {"tag": 2, "value": 0.2}]})
    assert out.tolist() == [(2, 0.2), (1, 0.1)]


def test_tiling_data_with_no_struct_is_declared_by_an_option(examples):
    source = examples / "scale_add/op_kernel/scale_add.cpp"
    defines = {"DTYPE_X": np.float32, "ScaleAddTiling": "TilingData"}
    x = np.arange(1000, dtype=np.float32)
    for layout in (
        {"length": "u64", "spare": ("u8", 3), "tile": np.uint32, "alpha": "float32"},
        np.dtype([("length", "u8"), ("spare", "u1", 3), ("tile", "u4"), ("alpha", "f4")]),
    ):
        kernel = ascjit.compile_file(source, defines=defines, tiling=layout).kernel()
        assert kernel.signature.parameters[-1].fields[1] == ascjit.Field("spare", "u8", 8, 3)
        z = np.zeros_like(x)
        kernel[2](x, None, z, None, {"length": 1000, "spare": [], "tile": 256, "alpha": 0.5})
        np.testing.assert_array_equal(z, x / 2)


def test_a_member_may_be_an_empty_struct():
    kernel = ascjit.compile("""
        struct Empty {};
        struct Nested { Empty inner; };
        struct Outer { Empty empty; Nested nested; int n; };
        __global__ __aicore__ void put(__gm__ int* out, Outer outer) { *out = outer.n; }
        """).kernel()
    out = np.zeros(1, np.int32)
    for n, empty in enumerate([{}, dataclasses.make_dataclass("Empty", [])()], 1):
        kernel[1](out, {"empty": empty, "nested": {"inner": empty}, "n": n})
        assert out[0] == n


def test_a_dict_for_plain_memory_says_what_to_do(kernels):
    with pytest.raises(ascjit.ArgumentError, match=r"'x' .* no known fields.*tiling="):
        kernels.kernel("touch")[1]({"rows": 1})


def test_a_specialisation_keeps_its_constants(axpy):
    x = np.arange(100, dtype=np.float32)
    z = np.zeros_like(x)
    tiling = {"length": 100, "tile": 16}
    fixed = axpy.specialize(tiling=tiling).specialize(alpha=2)
    fixed[2](x, x, z, 2, tiling)
    np.testing.assert_array_equal(z, 3 * x)
    tiling["length"] = 1
    fixed[2](x, 2 * x, z)
    np.testing.assert_array_equal(z, 4 * x)
    with pytest.raises(ascjit.ArgumentError, match=r"'alpha' .* differs"):
        fixed[2](x, x, z, alpha=3)
    with pytest.raises(ascjit.ArgumentError, match="no parameter 'beta'"):
        axpy.specialize(beta=1)


def test_the_role_of_an_operator_s_kernel_brings_a_workspace():
    source = """
        #include "kernel_operator.h"
        __global__ __aicore__ void k(__gm__ bool* out) {
          *out = AscendC::GetSysWorkSpacePtr() != nullptr;
        }"""
    out = np.zeros(1, bool)
    for role in ("operator_kernel", "direct"):
        ascjit.compile(source, role=role).kernel()[1](out)
        assert out[0] == (role == "operator_kernel")
    with pytest.raises(ascjit.UsageError, match="'role'"):
        ascjit.compile(source, role="host")
    with pytest.raises(ascjit.UsageError, match="'a b'"):
        ascjit.compile(source, tiling={"a b": "u8"})


def test_records_for_an_indirect_read_are_passed_as_they_are():
    kernel = ascjit.compile("""
        #include "kernel_operator.h"
        struct Big { int kind; int more[15]; };
        int big(GM_ADDR p) { GET_TILING_DATA_WITH_STRUCT(Big, t, p); return t.more[3]; }
        __global__ __aicore__ void k(__gm__ int* out, GM_ADDR tiling) {
          *out = *tiling == 1 ? big(tiling) : *tiling;
        }""").kernel()
    records = np.array([(7,)], [("other", np.int32)])
    for tiling in (records, records[0]):
        out = np.zeros(1, np.int32)
        kernel[1](out, tiling)
        assert out == 7


def test_arrays_of_structs_go_by_position_and_are_read_at_each_launch():
    kernel = ascjit.compile("""
        struct Tile { short width; float weights[2]; };
        struct Plan { Tile tiles[2][2]; };
        __global__ __aicore__ void k(__gm__ float* out, Plan plan) {
          for (auto& row : plan.tiles) for (Tile& t : row) *out++ = t.width + t.weights[1];
        }""").kernel()
    tile = dataclasses.make_dataclass("Tile", ["weights", "width"])
    tiles = [[tile([9, 0.5], 2 * row + column) for column in range(2)] for row in range(2)]
    out = np.zeros(4, np.float32)
    kernel[1](out, {"tiles": tiles})
    assert list(out) == [0.5, 1.5, 2.5, 3.5]
    tiles[1][0].width = 7
    kernel[1](out, {"tiles": tiles})
    assert list(out) == [0.5, 1.5, 7.5, 3.5]
    tiles[1][1].width = 2**15
    with pytest.raises(ascjit.ArgumentError, match=r"32768 in field 'tiles\[1\]\[1\].width'"):
        kernel[1](out, {"tiles": tiles})
