"""A kernel's structs and tiling data, made from Python's values."""

import ctypes
import dataclasses
import math
import numbers
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

import ascjit._native as _native
from ascjit._errors import warn
from ascjit._records import DType, Parameter
from ascjit._tensors import NUMPY_TYPES, Unfit, describe, dtype_of

#: The fields of a struct: a structured dtype, or names with a type or a (type, count).
Layout = Mapping[str, npt.DTypeLike] | np.dtype[np.void]


def number_of(value: Any) -> int | float:
    """Converts a number, a NumPy scalar or a tensor with no axes."""
    if getattr(value, "shape", None) == () and hasattr(value, "item"):
        value = value.item()
    if isinstance(value, numbers.Integral):
        if -(2**63) <= int(value) < 2**64:
            return int(value)
        raise Unfit("cannot hold an integer of over 64 bits")
    if isinstance(value, numbers.Real):
        return float(value)
    raise Unfit(f"needs a number, but is given {describe(value)}")


def members_of(value: Any) -> Mapping[str, object] | None:
    """The members of a mapping, a dataclass, a named tuple or a NumPy record."""
    if isinstance(value, Mapping):
        return value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if isinstance(value, np.void) and value.dtype.names is not None:
        return {name: value[name] for name in value.dtype.names}
    return None


def fields_of_class(kind: type) -> tuple[str, ...]:
    """For the native module: the names that `members_of` gives for every instance of `kind`."""
    if issubclass(kind, Mapping | ctypes.Structure | np.ndarray | np.void):
        return ()
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    # A subclass of a named tuple may override a field's attribute.
    return tuple(vars(kind).get("_fields", ())) if issubclass(kind, tuple) else ()


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def _flat(value: Any) -> Iterator[object]:
    if not _is_list(value):
        yield value
        return
    for item in value:
        yield from _flat(item)


def _numbers(path: str, value: object) -> list[int | float]:
    try:
        return [number_of(item) for item in _flat(value)]
    except Unfit as problem:
        raise Unfit(f"{problem} for field '{path}'") from None


def _is_empty(value: object) -> bool:
    """Whether it has only empty structs. A signature has no field for those, so any name passes."""
    members = members_of(value)
    return members is not None and all(map(_is_empty, members.values()))


def _by_path(names: set[str], path: str, value: Any) -> Iterator[tuple[str, list[int | float]]]:
    """Flattens nested values into the paths and numbers that the library's binder takes."""
    if path in names or (path.endswith("]") and path.rpartition("[")[0] in names):
        yield path, _numbers(path, value)
        return
    members = members_of(value)
    if members is not None and (
        not path or _is_empty(value) or any(name.startswith(path + ".") for name in names)
    ):
        for name, member in members.items():
            yield from _by_path(names, f"{path}.{name}" if path else str(name), member)
    elif _is_list(value) and any(name.startswith(path + "[") for name in names):
        for index, item in enumerate(value):
            yield from _by_path(names, f"{path}[{index}]", item)
    else:
        yield path, []  # the binder then reports that there is no such field


def pack(
    kernel: _native.Kernel, index: int, parameter: Parameter, members: Mapping[str, object]
) -> npt.NDArray[np.uint8]:
    """Packs the members by name, with the layout that the kernel's compiler chose."""
    if not parameter.fields and (members or parameter.kind != "struct"):
        raise Unfit(
            "has no known fields; pass bytes, or, for tiling data whose struct the source does "
            "not name, compile with tiling={NAME: DTYPE, ...}"
        )
    names = {field.name for field in parameter.fields}
    data, unset = kernel.pack(index, list(_by_path(names, "", members)))
    if unset:
        left_out = ", ".join(unset)
        warn(UserWarning(f"fields of '{parameter.name}' that were not given are 0: {left_out}"))
    return data


def _leaves(dtype: np.dtype[Any], offset: int = 0) -> Iterator[tuple[int, DType]]:
    if dtype.subdtype is not None:
        element, shape = dtype.subdtype
        for index in range(math.prod(shape)):
            yield from _leaves(element, offset + index * element.itemsize)
    elif dtype.fields is not None:
        for name in dtype.names or ():
            yield from _leaves(dtype.fields[name][0], offset + dtype.fields[name][1])
    else:
        yield offset, dtype_of(dtype)


def struct_dtype(parameter: Parameter) -> np.dtype[np.void]:
    """The structured dtype with the layout of the struct that `parameter` is or points to."""
    fields = parameter.fields
    return np.dtype(
        {
            "names": [field.name for field in fields],
            "formats": [
                np.dtype((NUMPY_TYPES[field.dtype], () if field.count == 1 else (field.count,)))
                for field in fields
            ],
            "offsets": [field.offset for field in fields],
            "itemsize": parameter.size,
        }
    )


def check_layout(parameter: Parameter, given: np.dtype[Any]) -> None:
    """Checks that records have the struct's layout, as they are passed without conversion."""
    wanted = struct_dtype(parameter)
    if given.itemsize != wanted.itemsize or not set(_leaves(given)) <= set(_leaves(wanted)):
        raise Unfit(f"needs records laid out as {wanted}, but is given {given}")


def tiling_members(layout: Layout) -> list[tuple[str, DType, list[int]]]:
    """The name, type and extents of each member of the struct that GET_TILING_DATA reads."""
    if isinstance(layout, np.dtype):
        layout = {name: layout[name] for name in layout.names or ()}
    if not isinstance(layout, Mapping):
        raise Unfit(f"needs a dict or a structured dtype, but is given {describe(layout)}")
    members = []
    for name, given in layout.items():
        if isinstance(given, np.dtype) and given.subdtype is not None:
            given = given.subdtype
        element, shape = given if isinstance(given, tuple) else (given, ())
        extents = np.atleast_1d(shape).tolist()
        if not all(isinstance(extent, int) and extent >= 0 for extent in extents):
            raise Unfit(f"has {shape!r} for field {name!r}, which is not a count")
        members.append((str(name), dtype_of(element), extents))
    return members
