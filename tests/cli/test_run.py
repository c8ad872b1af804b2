"""Binding arguments, launching, and judging results."""

import struct
from pathlib import Path

import numpy as np
import pytest


def test_the_add_example_equals_numpy_bit_for_bit(ascjit):
    x, y = np.random.default_rng(1).normal(size=(2, 8, 2048)).astype("f2")
    np.save("x.npy", x)
    y.tofile("y.bin")
    (x + y).tofile("golden.bin")
    inputs = "run ADD --blocks 8 --in x=x.npy --in y=y.bin"
    assert (
        "z: 16384 f16 elements equal bit for bit"
        in ascjit(f"{inputs} --expect z=golden.bin:f16").out
    )
    ascjit(f"{inputs} --out z=z.npy:f16:8x2048")
    np.testing.assert_array_equal(np.load("z.npy"), x + y)


@pytest.mark.parametrize(
    ("length", "options"),
    [
        (1, ""),
        (10001, "--blocks 3 --threads 2"),
        (10001, "--no-fuse --isa baseline --soc Ascend910B3"),
        (10001, "--const tiling --const alpha"),
    ],
)
def test_the_axpy_example_handles_its_tail(ascjit, length, options):
    ascjit(
        f"run AXPY --random x=f32:{length} --random y=f32:{length} --out z=z.npy:f32:{length}"
        f" --out x=x.npy --out y=y.npy --set alpha=0.3 --set tiling.length={length}"
        f" --set tiling.tile=1024 {options}"
    )
    expected = np.float32(0.3) * np.load("x.npy") + np.load("y.npy")
    np.testing.assert_array_equal(np.load("z.npy"), expected)


def test_an_input_changed_in_place_is_saved(ascjit):
    np.save("x.npy", np.int32([[1, 2], [3, 4]]))
    ascjit("run KERNELS --kernel bump --in x=x.npy --set n=3 --out x=x.npy")
    assert np.load("x.npy").tolist() == [[2, 3], [4, 4]]


def test_raw_files_take_a_typed_pointers_type(ascjit):
    np.int32([1, 2]).tofile("x.bin")
    np.int32([2, 3]).tofile("y.bin")
    assert (
        "2 i32" in ascjit("run KERNELS --kernel bump --in x=x.bin --set n=2 --expect x=y.bin").out
    )


def test_random_values_depend_on_seed_and_name_alone(ascjit):
    def draw(options):
        ascjit(f"run KERNELS --kernel pair {options} --out x=x.bin --out y=y.bin")
        return Path("x.bin").read_bytes(), Path("y.bin").read_bytes()

    x, y = draw("--random x=f32:9 --random y=f32:9")
    assert x != y
    assert draw("--zeros x=f32:9 --random y=f32:9") == (bytes(36), y)
    assert draw("--random x=f32:9 --random y=f32:9 --seed 1")[0] != x


@pytest.mark.parametrize(
    ("ctype", "dtype", "text", "value"),
    [
        ("int64_t", "int64", "-9223372036854775808", -(2**63)),
        ("int64_t", "int64", "010", 10),
        ("int64_t", "int64", "1e3", 1000),
        ("uint64_t", "uint64", "0xFFFFFFFFFFFFFFFF", 2**64 - 1),
        ("half", "float16", "+0.1", 0.1),
        ("half", "float16", "-0", -0.0),
        ("half", "float16", "-inf", -np.inf),
        ("bool", "bool", "true", True),
    ],
)
def test_scalars_arrive_exactly(ascjit, ctype, dtype, text, value):
    ascjit(f"run KERNELS --kernel 'store<{ctype}>' --out out=v.bin:{dtype}:1 --set value={text}")
    assert Path("v.bin").read_bytes() == np.array(value, dtype).tobytes()


@pytest.mark.parametrize("const", ["", "--const tiling"])
@pytest.mark.parametrize("kernel", ["by_value", "by_pointer"])
def test_fields_are_set_by_name(ascjit, kernel, const):
    done = ascjit(
        f"run KERNELS --kernel {kernel} --out out=out.npy:f32:6 --set tiling.rows=7 {const}"
        " --set tiling.scale=0.5 --set tiling.shape=1,2 --set tiling.shape[2]=3"
        " --set tiling.extent.high=-4"
    )
    assert np.load("out.npy").tolist() == [7, 0.5, 1, 2, 3, -4]
    assert "warning" in done.err and "are 0: extent.low\n" in done.err


@pytest.mark.parametrize("kernel", ["by_value", "by_pointer"])
def test_fields_change_a_struct_from_a_file(ascjit, kernel):
    Path("t.bin").write_bytes(struct.pack("If3i2h", 1, 2, 3, 4, 5, 6, 7))
    line = f"run KERNELS --kernel {kernel} --out out=out.npy:f32:6 --in tiling=t.bin"
    assert ascjit(f"{line} --set tiling.shape[1]=9").err == ""
    assert np.load("out.npy").tolist() == [1, 2, 3, 9, 5, 7]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("bump --zeros q=i32:1", "no parameter 'q'; its parameters are x, n"),
        ("bump", "unbound parameters: 'x', 'n'"),
        ("bump --zeros x=i32:1 --random x=i32:1", "'x' is bound twice: --zeros x=i32:1"),
        ("bump --zeros x=i32:1 --out x=x.npy:i32:1", "bound twice"),
        ("bump --set n=1 --set n=2", "bound twice"),
        ("bump --set n=-1", "-1 does not fit u32"),
        ("bump --set n=1.5", "1.5 does not fit u32"),
        ("bump --set n=ten", "'ten' is not a number"),
        ("bump --set n", "NAME="),
        ("bump --set x=1", "is no scalar"),
        ("bump --set n=1", "if it is unused, --set x=null"),
        ("by_value --set rows=1", "it has a field 'tiling.rows'"),
        ("touch --zeros x=f16\uff1a8", "is full-width; did you mean ':'?"),
        ("by_value --set tiling.shape=1\uff0c2", "is full-width; did you mean ','?"),
        ("bump --set n.a=1", "has no fields"),
        ("bump --zeros n=i32:1", "is a scalar"),
        ("bump --zeros x=f32:1 --set n=0", "f32"),
        ("bump --const q", "no parameter 'q'"),
        ("bump --out x=x.npy:i32:1 --set n=1 --const x", "only read"),
        ("touch --zeros x=f16", "DTYPE:SHAPE"),
        ("touch --zeros x=f16:99999999999x99999999999", "too large"),
        ("touch --out x=x.npy", "FILE:DTYPE:SHAPE"),
        ("touch --out x=x.npy:f17:8", "'f17' is not a type"),
        ("touch --out x=x.npy:f16:8,8", "not a shape"),
        ("touch --zeros x=f32:1 --out x=x.npy:f16", "holds f32"),
        ("pair --out x=x.npy:u8:1 --out y=x.npy:u8:1", "two outputs"),
        ("by_value --set tiling.cols=1", "its fields are rows, scale, shape[3]"),
        ("by_value --set tiling.shape[3]=1", "from 0 to 2"),
        ("by_value --set tiling.shape=1,2,3,4", "too many"),
        ("by_value --set tiling.shape=1,2 --set tiling.shape[1]=1", "set twice"),
        ("by_pointer --zeros tiling=u8:4 --set tiling.rows=1", "takes 24 bytes"),
        ("'store<int64_t>' --set value=-9223372036854775809", "does not fit"),
        ("'store<half>' --set value=70000", "does not fit"),
        ("absent", "by_value"),
        ("greet --blocks 0", "from 1 to 65535"),
        ("greet --threads -1", "--threads"),
        ("greet --rtol nan", "--rtol"),
        ("greet --isa mmx", "baseline"),
        ("greet --soc Z80", "Ascend910B1, Ascend910_9362, Ascend950, Ascend310P3, Ascend310B1\n"),
        ("greet --soc 310p", "include Ascend310P3, Ascend310P1\n"),
    ],
)
def test_wrong_arguments_are_explained(ascjit, line, cause):
    assert cause in ascjit.refusal(f"run KERNELS --kernel {line}")


def test_a_mismatch_says_how_many_and_where(ascjit):
    np.save("ones.npy", np.ones((4, 25), "i4"))
    line = "run KERNELS --kernel bump --set n=96 --expect x=ones.npy"
    text = ascjit(line, status=1).out
    assert "4 of 100 i32 elements differ" in text and "only the tail" in text
    document = ascjit.json(line, status=1)
    result = document["comparisons"][0]
    assert (document["status"], result["mismatches"], result["tail_only"]) == ("mismatch", 4, True)
    assert (result["first"]["position"], result["last"]["index"]) == ([3, 21], 99)


def test_a_mismatch_says_what_to_try(ascjit):
    np.float16([1]).tofile("x.bin")
    np.float16([2]).tofile("y.bin")
    line = "KERNELS --kernel touch --in x=x.bin --expect x=y.bin"
    notes = ascjit(f"run {line}", status=1).err
    assert "'x' was compared as bytes; give its type, as in y.bin:f16" in notes
    assert "with --check" in notes
    assert ascjit.json(f"run {line}", status=1)["diagnostics"] == []
    assert ascjit(f"check {line}:f16", status=1).err == ""
    assert ascjit("run KERNELS --kernel touch --in x=x.bin --expect x=x.bin").err == ""


def test_tolerances_decide_the_verdict(ascjit):
    np.save("x.npy", np.float32([100]))
    np.save("y.npy", np.float32([101]))
    line = "run KERNELS --kernel touch --in x=x.npy --expect x=y.npy"
    ascjit(line, status=1)
    assert "within" in ascjit(f"{line} --rtol 0.01").out
    assert "within" in ascjit(f"{line} --atol 1").out


def test_an_expectation_that_cannot_be_compared_is_a_usage_error(ascjit):
    np.zeros(3, "f4").tofile("e.bin")
    line = "run KERNELS --kernel touch --expect x=e.bin"
    assert "has 3 f32 elements, but 'x' has 4" in ascjit.refusal(f"{line} --zeros x=f32:4")
    assert "needs the file's type" in ascjit.refusal(f"{line} --rtol 0.1")


def test_json_spells_out_numbers_that_are_not_finite(ascjit):
    np.save("x.npy", np.float32([np.nan]))
    np.save("y.npy", np.float32([-np.inf]))
    document = ascjit.json("run KERNELS --kernel touch --in x=x.npy --expect x=y.npy", status=1)
    worst = document["comparisons"][0]["worst"]
    assert (worst["actual"], worst["expected"], worst["error"]) == ("nan", "-inf", "inf")


def test_printed_text_goes_to_standard_output_or_into_the_json(ascjit):
    line = "run KERNELS --kernel greet --blocks 2"
    assert ascjit(line).out == "block 0\nblock 1\n"
    assert ascjit.json(line)["printed"] == "block 0\nblock 1\n"


def test_a_fault_is_reported_at_the_kernels_line(ascjit):
    line = "run KERNELS --kernel overrun --zeros x=f32:8"
    (fault,) = ascjit.json(line, status=4)["diagnostics"]
    at = fault["location"]
    assert "DataCopy" in Path(at["file"]).read_text().splitlines()[at["line"] - 1]
    assert (fault["kernel"], fault["block"]) == ("overrun", 0)
    assert ascjit(line, status=4).err.startswith(f"{at['file']}:{at['line']}:")


def test_a_crash_is_a_kernel_fault_with_a_document(ascjit):
    document = ascjit.json("run KERNELS --kernel bump --set x=null --set n=1 --blocks 8", status=4)
    assert document["status"] == "kernel_fault" and "SIGSEGV" in document["error"]
