"""The options of a compilation, and of the checker."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

import numpy as np

import ascjit._native as _native
from ascjit._errors import UsageError
from ascjit._structs import Layout, tiling_members
from ascjit._tensors import Unfit, dtype_of

StrPath = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    #: Assumes the synchronisation of vector ops and scalar code that the vendor's compiler inserts.
    auto_sync: bool = True
    #: Reports the first op that produces a NaN or an infinity as an error.
    non_finite: bool = False
    #: Findings to waive, each "CHECK", "CHECK:FILE" or "CHECK:FILE:LINE".
    allow: Sequence[str] = ()

    def __post_init__(self) -> None:
        # A tuple keeps the options hashable.
        waivers = (self.allow,) if isinstance(self.allow, str) else tuple(self.allow)
        object.__setattr__(self, "allow", waivers)


class CompileOptions(TypedDict, total=False):
    #: Macros. None defines the name without a value. A NumPy type becomes its kernel type name.
    defines: Mapping[str, object] | Iterable[str]
    include_dirs: Iterable[StrPath] | StrPath
    #: In-memory headers: the name that #include gives, and the text.
    headers: Mapping[str, str]
    #: The file name in diagnostics, for source given as a string.
    name: str
    #: The key that TILING_KEY_IS tests.
    tiling_key: int
    #: The fields that GET_TILING_DATA reads, if the source names no struct.
    tiling: Layout
    #: If False, ops and copies run one by one. Results are the same.
    fuse: bool
    #: Gives gdb and perf the kernels' lines and variables. Disables fusion.
    debug: bool
    #: If False, implies `debug` and disables optimisation, so gdb can show every variable.
    optimize: bool
    #: "operator_kernel": as in an operator project's build, with a workspace and no ASSERT.
    role: Literal["direct", "operator_kernel"]


def _definition(name: str, value: Any) -> str:
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        value = _native.kernel_type_of(dtype_of(value))
    if isinstance(value, bool | np.bool_):
        value = int(value)
    return name if value is None else f"{name}={value}"


def assign(options: object, name: str, value: object) -> None:
    """Sets a member of a native struct. Raises UsageError, naming the option, for a wrong value."""
    try:
        setattr(options, name, value)
    except TypeError:
        raise UsageError(f"option '{name}' cannot be {value!r}") from None


def _as_native(name: str, value: Any) -> object:
    if name == "defines" and isinstance(value, Mapping):
        return [_definition(*item) for item in value.items()]
    if name in ("defines", "include_dirs") and isinstance(value, str | os.PathLike):
        return [value]
    listed = name in ("defines", "include_dirs") and isinstance(value, Iterable)
    return list(value) if listed else value


def _set_option(options: _native.CompileOptions, name: str, value: Any) -> None:
    if name == "tiling":
        options.set_tiling(tiling_members(value))
    elif name != "role":
        assign(options, name, _as_native(name, value))
    elif value == "operator_kernel":
        options.set_operator_role()
    elif value != "direct":
        raise Unfit(f"is 'direct' or 'operator_kernel', not {value!r}")


def native_options(given: CompileOptions) -> _native.CompileOptions:
    options = _native.CompileOptions()
    known = CompileOptions.__annotations__
    values: Mapping[str, Any] = given
    for name, value in values.items():
        if name not in known:
            raise TypeError(
                f"'{name}' is not an option; those are {', '.join(known)}. "
                "Others, such as check and soc, go to ascjit.Engine(...)"
            )
        try:
            if value is not None:
                _set_option(options, name, value)
        except Unfit as problem:
            raise UsageError(f"option '{name}' {problem}") from None
    return options
