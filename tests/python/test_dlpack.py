"""Producers that copy, those of other versions of DLPack, and those with a C exchange table."""

import ctypes
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p

import numpy as np
import pytest

import ascjit


@pytest.fixture(scope="module")
def move():
    source = "__global__ __aicore__ void move(__gm__ float* x, __gm__ float* y) { *y = *x; }"
    return ascjit.compile(source).kernel()


class Copying:
    def __init__(self, value):
        self.array = np.float32([value])

    def __dlpack__(self, copy=None, **options):
        if copy is False:
            raise BufferError("only a copy can be exported")
        return self.array.__dlpack__(copy=True, **options)


class Flagging(Copying):
    def __dlpack__(self, max_version=None):
        return self.array.__dlpack__(copy=True, max_version=max_version)


class Legacy(Copying):
    def __dlpack__(self):
        return self.array.__dlpack__()


class Version2(Copying):
    def __dlpack__(self, **options):
        capsule = self.array.__dlpack__(max_version=(1, 0))
        prototype = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)
        pointer_of = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))
        c_uint32.from_address(pointer_of(capsule, b"dltensor_versioned")).value = 2
        return capsule


@pytest.mark.parametrize("kind", [Copying, Flagging])
def test_a_copy_is_an_input_and_never_an_output(move, scale_add, kind):
    y = np.zeros(1, np.float32)
    move[1](kind(7), y)
    assert y[0] == 7
    with pytest.raises(ascjit.KernelFault, match=r"'y'.* only a copy"):
        move[1](y, kind(0))
    assert scale_add(kind(7), alpha=2)[0] == 14
    with pytest.raises(ascjit.ArgumentError, match="read-only"):
        scale_add(y, z=kind(0))


def test_a_producer_from_before_versions_shares_its_memory(move):
    y = Legacy(0)
    move[1](Legacy(7), y)
    assert y.array[0] == 7


def test_another_major_version_is_refused(move):
    with pytest.raises(ascjit.ArgumentError, match=r"'x'.* version 1 of DLPack"):
        move[1](Version2(7), np.zeros(1, np.float32))


Deleter = ctypes.PYFUNCTYPE(None, c_void_p)
FromObject = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, POINTER(c_void_p))
READ_ONLY, IS_COPIED = 1, 2


class ManagedTensor(ctypes.Structure):
    """DLManagedTensorVersioned, with its nested structs flattened."""

    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("manager", c_void_p),
        ("deleter", Deleter),
        ("flags", c_uint64),
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class ExchangeTable(ctypes.Structure):
    """The start of DLPackExchangeAPI."""

    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("older", c_void_p),
        ("allocator", c_void_p),
        ("from_object", FromObject),
    )


@FromObject
def from_object(producer, out):
    producer.exports += 1
    out[0] = ctypes.addressof(producer.managed)
    return 0


def capsule_of(table):
    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)
    new_capsule = prototype(("PyCapsule_New", ctypes.pythonapi))
    return new_capsule(ctypes.addressof(table), b"dlpack_exchange_api", None)


def int64s(*values):
    return (c_int64 * len(values))(*values)


class Exchanging:
    """The table exports `array`, and __dlpack__ exports `fallback`. So a test sees which ran."""

    table = ExchangeTable(major=1, from_object=from_object)
    __dlpack_c_exchange_api__ = capsule_of(table)

    def __init__(self, **members):
        self.array = np.float32([1, 2, 3, 4])
        self.fallback = np.float32([-1])
        self.exports = self.deletions = 0
        on_cpu = {"major": 1, "device_type": 1, "data": self.array.ctypes.data}
        floats = {"code": 2, "bits": 32, "lanes": 1, "ndim": 2, "shape": int64s(2, 2)}
        self.managed = ManagedTensor(
            **on_cpu | floats | {"deleter": Deleter(self.delete)} | members
        )

    def delete(self, managed):
        self.deletions += managed == ctypes.addressof(self.managed)

    def __dlpack__(self, **options):
        return self.fallback.__dlpack__(**options)


def first_of(move, producer):
    y = np.zeros(1, np.float32)
    move[1](producer, y)
    return y[0]


def test_each_launch_takes_one_tensor_from_the_table_and_deletes_it(move):
    x, y = Exchanging(byte_offset=12, shape=int64s(1, 1)), Exchanging()
    for launches in (1, 2, 3):
        move[1](x, y)
        assert (x.exports, x.deletions, y.exports, y.deletions) == (launches,) * 4
    assert list(y.array) == [4, 2, 3, 4]


def test_a_bound_call_deletes_its_tensor_when_it_is_dropped(move):
    y = Exchanging()
    call = move[1].bind(np.float32([7]), y)
    call()
    assert (y.array[0], y.exports, y.deletions) == (7, 1, 0)
    del call
    assert y.deletions == 1


def test_the_table_gives_the_size(add, xyz):
    with pytest.raises(ascjit.KernelFault, match=r"'z', which has 12 bytes"):
        add[8](*xyz[:2], Exchanging(shape=int64s(3, 1)))


def test_a_read_only_tensor_from_the_table_is_not_written(widen):
    out = Exchanging(flags=READ_ONLY)
    with pytest.raises(ascjit.KernelFault, match=r"'out'.* read-only"):
        widen[1](np.zeros(16, "V2"), out)
    assert list(out.array) == [1, 2, 3, 4]


def test_a_refused_launch_deletes_its_tensor(move):
    integers = Exchanging(code=0)
    with pytest.raises(ascjit.ArgumentError, match=r"'x'.* i32"):
        first_of(move, integers)
    assert (integers.exports, integers.deletions) == (1, 1)


@pytest.mark.parametrize(
    "members",
    [
        {"flags": READ_ONLY},
        {"strides": int64s(2, 1)},
        {"shape": int64s(1, 4), "strides": int64s(99, 1)},
        {"ndim": 0},
        {"deleter": Deleter()},
    ],
    ids=["read-only", "row-major", "any stride for a length of 1", "scalar", "no deleter"],
)
def test_a_tensor_from_the_table_is_used(move, members):
    assert first_of(move, Exchanging(**members)) == 1


@pytest.mark.parametrize(
    "members",
    [
        {"flags": IS_COPIED},
        {"strides": int64s(1, 2)},
        {"device_type": 2},
        {"code": 5, "bits": 64},
        {"data": None},
        {"major": 2},
    ],
    ids=["copied", "column-major", "on a GPU", "complex", "no data", "version 2"],
)
def test_an_unsuitable_tensor_is_deleted_and_the_method_is_asked(move, members):
    x = Exchanging(**members)
    assert first_of(move, x) == -1
    assert (x.exports, x.deletions) == (1, 1)


def test_the_method_is_asked_if_the_table_fails(move):
    # A ctypes callback cannot leave an exception set. This function sets a TypeError and returns
    # -1, as the producer has no length. It ignores the second argument.
    failing = ctypes.cast(ctypes.pythonapi.PyObject_Size, FromObject)

    class Failing(Exchanging):
        table = ExchangeTable(major=1, from_object=failing)
        __dlpack_c_exchange_api__ = capsule_of(table)

    x = Failing()
    assert first_of(move, x) == -1
    assert x.deletions == 0


@pytest.mark.parametrize(("has_older", "value"), [(True, 1), (False, -1)])
def test_a_later_table_is_used_only_to_find_version_1(move, has_older, value):
    class Later(Exchanging):
        table = ExchangeTable(2, 0, ctypes.addressof(Exchanging.table) if has_older else None)
        __dlpack_c_exchange_api__ = capsule_of(table)

    assert first_of(move, Later()) == value


@pytest.mark.parametrize("method", ["__dlpack__", "__torch_dispatch__", "__torch_function__"])
def test_a_subclass_loses_the_table_when_it_overrides_a_method(move, method):
    class Subclass(Exchanging):
        pass

    assert first_of(move, Subclass()) == 1
    setattr(Subclass, method, Exchanging.__dlpack__)
    assert first_of(move, Subclass()) == -1
