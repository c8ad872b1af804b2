"""Converts the arguments that the native module does not accept directly, or reports why not."""

import ctypes
from collections.abc import Collection
from typing import cast

import numpy as np

from ascjit._errors import ArgumentError
from ascjit._native import Kernel, View
from ascjit._records import Parameter, Signature
from ascjit._structs import check_layout, members_of, number_of, pack
from ascjit._tensors import Unfit, describe, view_of


def _bytes_of(value: object) -> View:
    view = view_of(value)
    view.dtype = None
    return view


def _plain(
    kernel: Kernel, index: int, parameter: Parameter, value: object
) -> View | int | float | None:
    if parameter.kind == "scalar":
        return number_of(value)
    if value is None and parameter.kind == "buffer":
        return None
    if isinstance(value, int) and parameter.kind == "buffer":
        raise Unfit(f"needs an array, or None if it is unused, but is given {describe(value)}")
    has_layout = parameter.fields and not parameter.read_indirectly
    if isinstance(value, np.ndarray) and value.dtype.names is not None and has_layout:
        if value.ndim == 0 or (parameter.kind == "struct" and value.size == 1):
            value = value.reshape(-1)[0]
        else:
            check_layout(parameter, value.dtype)
    if isinstance(value, ctypes.Structure) or (isinstance(value, np.void) and not has_layout):
        return _bytes_of(np.frombuffer(cast(bytes, value), np.uint8))
    if (members := members_of(value)) is not None:
        return _bytes_of(pack(kernel, index, parameter, members))
    if parameter.kind == "struct" and View.of(value) is None and not isinstance(value, np.ndarray):
        raise Unfit(f"needs a dict, a NumPy record or bytes, but is given {describe(value)}")
    return view_of(value)


class Converter:
    def __init__(self, kernel: Kernel, signature: Signature) -> None:
        self.kernel = kernel
        self.signature = signature

    def adapt(self, index: int, value: object) -> View | int | float | None:
        """Converts a value that the native module does not accept directly."""
        parameter = self.signature.parameters[index]
        try:
            return _plain(self.kernel, index, parameter, value)
        except Unfit as problem:
            raise ArgumentError(
                f"argument '{parameter.name}' ({parameter.type}) of kernel "
                f"{self.signature.name} {problem}"
            ) from None

    def require_all(self, positional: int, named: Collection[str], fixed: Collection[str]) -> None:
        """For a refused call. A missing argument shifts the later ones, so it is the real cause."""
        rest = [parameter.name for parameter in self.signature.parameters[positional:]]
        missing = [repr(name) for name in rest if name not in named and name not in fixed]
        if missing and set(named) <= set(rest):
            raise ArgumentError(
                f"kernel {self.signature.name} is missing argument{'s' * (len(missing) > 1)} "
                f"{', '.join(missing)}\n  it is {self.signature}"
            ) from None

    def freeze(self, name: str, value: object) -> bytes | int | float | None:
        """Returns a picklable copy of the value that has the same effect as an argument."""
        plain = self.adapt(self.kernel.index_of(name), value)
        return plain.tobytes() if isinstance(plain, View) else plain
