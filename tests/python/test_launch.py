"""Arguments, and what is refused."""

import array
import ctypes
import gc
import threading
import weakref

import numpy as np
import pytest

import ascjit


def test_arguments_go_by_position_or_name(add, xyz):
    x, y, z = xyz
    add[8](x, y, z)
    np.testing.assert_array_equal(z, x + y)
    add[np.int64(8)](x, z=z, y=x)
    np.testing.assert_array_equal(z, x + x)


def test_the_kernel_gets_the_array_s_own_memory():
    where = ascjit.compile("""
        #include "kernel_operator.h"
        __global__ __aicore__ void where(GM_ADDR x, __gm__ uint64_t* out) { *out = (uint64_t)x; }
        """).kernel()
    out = np.zeros(1, np.uint64)
    rows = np.zeros((4, 8), np.float32)
    frozen = np.frombuffer(bytes(16), np.int16)
    for x in (rows, rows[1:3], rows[2:3, 1:5], frozen, np.zeros(3, "i4,f4"), np.zeros((), bool)):
        where[1](x, out)
        assert out[0] == x.ctypes.data
    where[1](None, out)
    assert out[0] == 0


def test_any_writable_buffer_is_memory(kernels):
    numbers, raw = array.array("i", [1, 2]), bytearray(8)
    kernels.kernel("bump")[1](numbers, 2)
    kernels.kernel("bump")[1](raw, 1)
    assert (list(numbers), list(raw)) == ([2, 3], [1, 0, 0, 0, 0, 0, 0, 0])


def test_a_buffer_needs_no_strides(kernels):
    numbers = (ctypes.c_int32 * 2)(1, 2)
    kernels.kernel("bump")[1](numbers, 2)
    assert list(numbers) == [2, 3]


@pytest.mark.parametrize(
    ("name", "dtype", "value"),
    [
        ("uint64_t", np.uint64, 2**64 - 1),
        ("int64_t", np.int64, -(2**63)),
        ("int8_t", np.int8, np.int64(-128)),
        ("half", np.float16, 0.1),
        ("half", np.float16, np.float32(3)),
        ("half", np.float16, np.array(2.5)),
        ("bool", np.bool_, np.True_),
        ("bool", np.bool_, True),
    ],
)
def test_a_number_converts_to_its_parameter_s_type(kernels, name, dtype, value):
    out = np.zeros(1, dtype)
    kernels.kernel(f"store<{name}>")[1](out, value)
    assert out[0] == dtype(value)


INTS = np.zeros(8, np.int32)


@pytest.mark.parametrize(
    ("args", "named", "words"),
    [
        ((INTS.astype("f4"), 1), {}, "'x' .* needs elements of i32, but is given f32"),
        ((INTS.astype(">i4"), 1), {}, "'x' .* byte order"),
        ((INTS.astype(complex), 1), {}, "'x' .* complex128"),
        ((INTS.astype(object), 1), {}, "'x' .* object"),
        ((np.zeros(2, "i4,O"), 1), {}, "'x' .* no type for"),
        ((INTS[::2], 1), {}, "'x' .* not contiguous"),
        ((INTS.reshape(2, 4).T, 1), {}, "'x' .* not contiguous"),
        ((np.broadcast_to(INTS[:1], 8), 1), {}, "'x' .* not contiguous"),
        ((memoryview(INTS)[::2], 1), {}, "'x' .* not contiguous"),
        (([0, 0], 1), {}, "'x' .* needs an array .* list"),
        ((0, 1), {}, "'x' .* needs an array, or None"),
        ((np.timedelta64(3), 1), {}, "'x' .* needs an array"),
        ((np.int32(3), 1), {}, "'x' .* needs an array"),
        ((INTS, INTS), {}, "'n' .* needs a number"),
        ((INTS, None), {}, "'n' .* needs a number, but is given None"),
        ((INTS, "1"), {}, "'n' .* needs a number"),
        ((INTS, -1), {}, "'n' .* cannot hold"),
        ((INTS, 1.5), {}, "'n' .* cannot hold"),
        ((INTS, 2**70), {}, "'n' .* cannot hold"),
        ((INTS,), {}, "missing argument 'n'"),
        ((), {}, "missing arguments 'x', 'n'"),
        ((INTS, 1, 2), {}, "takes 2 arguments"),
        ((INTS,), {"m": 1}, "no parameter 'm'"),
        ((INTS, 1), {"x": INTS}, "'x' twice"),
    ],
)
def test_a_wrong_argument_is_refused_by_name(kernels, args, named, words):
    with pytest.raises(ascjit.ArgumentError, match=words):
        kernels.kernel("bump")[1](*args, **named)
    assert not INTS.any()


def test_a_missing_argument_is_reported_before_those_that_it_shifts(kernels):
    launcher = kernels.kernel("bump")[1]
    for call in (launcher, launcher.bind):
        with pytest.raises(ascjit.ArgumentError, match="missing argument 'n'"):
            call({"rows": 1})


@pytest.mark.parametrize("blocks", [0, -1, 65536, 2**40, 1.0, (2, 2), None])
def test_a_wrong_block_count_is_refused(add, blocks):
    with pytest.raises(ascjit.ArgumentError, match="must be an int from 1 to 65535"):
        add[blocks]


def test_a_call_with_no_block_count_says_how_to_give_one(add, xyz):
    with pytest.raises(ascjit.ArgumentError, match=r"kernel\[8\]"):
        add(*xyz)


def test_a_read_only_array_may_be_read_and_not_written(add, xyz):
    x, y, z = xyz
    x.flags.writeable = False
    add[8](x, y, z)
    np.testing.assert_array_equal(z, x + y)
    before = x.copy()
    with pytest.raises(ascjit.KernelFault, match="'z', which is read-only"):
        add[8](y, y, x)
    np.testing.assert_array_equal(x, before)


class Producer:
    """A DLPack tensor that is not NumPy's: it rewrites the description that NumPy gives."""

    def __init__(self, elements, code=None, device=1):
        self.elements, self.code, self.device = elements, code, device

    def __dlpack__(self):
        capsule = self.elements.__dlpack__()
        open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = open_capsule(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_int32.from_address(tensor + 8).value = self.device
        if self.code is not None:
            ctypes.c_uint8.from_address(tensor + 20).value = self.code
        return capsule


DL_BFLOAT, DL_COMPLEX, DL_CUDA = 4, 5, 2
FLOATS = np.arange(-8, 8, dtype=np.float32) / 4
BF16_BITS = (FLOATS.view(np.uint32) >> 16).astype(np.uint16)


def test_bf16_comes_through_dlpack_or_as_numpy_holds_it(widen, kernels):
    ml_dtypes = pytest.importorskip("ml_dtypes")
    tensors = [Producer(BF16_BITS, DL_BFLOAT), FLOATS.astype(ml_dtypes.bfloat16)]
    for x in [*tensors, BF16_BITS.view("V2")]:
        out = np.zeros(16, np.float32)
        widen[1](x, Producer(out))
        np.testing.assert_array_equal(out, FLOATS)
        with pytest.raises(ascjit.ArgumentError, match="needs elements of f16, but is given bf16"):
            kernels.kernel("store<half>")[1](x, 1)


def test_a_tensor_that_cannot_be_used_is_refused_by_name(widen):
    class Closed:
        def __dlpack__(self, **_):
            raise BufferError("not today")

    for x, words in [
        (Producer(BF16_BITS, device=DL_CUDA), "not in the CPU's memory"),
        (Producer(BF16_BITS[::2], DL_BFLOAT), "not contiguous"),
        (Producer(np.zeros(4), DL_COMPLEX), "no type for"),
        (Closed(), "not today"),
    ]:
        with pytest.raises(ascjit.ArgumentError, match=f"'x' .* {words}"):
            widen[1](x, np.zeros(16, np.float32))


def test_a_bound_call_holds_its_arrays_and_a_launch_does_not(kernels):
    counts = np.zeros(2, np.int32)
    alive = weakref.ref(counts)
    kernels.kernel("bump")[1](counts, 2)
    call = kernels.kernel("bump")[1].bind(counts, n=1)
    del counts
    call()
    call()
    assert list(alive()) == [3, 1]
    del call
    gc.collect()
    assert alive() is None


def test_python_runs_while_a_kernel_does():
    wait = ascjit.compile("""
        #include "kernel_operator.h"
        __global__ __aicore__ void wait(volatile __gm__ int32_t* flags) {
          flags[0] = 1;
          for (int64_t i = 0; i < 20000000000 && flags[1] == 0; ++i) {}
          flags[2] = flags[1];
        }""").kernel()
    flags = np.zeros(3, np.int32)
    launch = threading.Thread(target=wait[1], args=(flags,))
    launch.start()
    while flags[0] == 0 and launch.is_alive():
        pass
    flags[1] = 7
    launch.join()
    assert flags[2] == 7
