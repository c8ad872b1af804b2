"""Compiled code, and launches of it."""

import operator
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, cast

import ascjit._native as _native
from ascjit._arguments import Converter
from ascjit._errors import ArgumentError, CompileWarning, UsageError, warn
from ascjit._records import Diagnostic, Signature

if TYPE_CHECKING:
    from ascjit._engine import Engine

Origin = Literal["compiled", "memory_cache", "disk_cache", "saved"]

_MAX_BLOCKS = _native.max_blocks()


class Module:
    """One compiled source. Picklable and thread-safe."""

    def __init__(self, engine: "Engine", native: _native.Module) -> None:
        self.engine = engine
        self._native = native

    @property
    def kernels(self) -> tuple[Signature, ...]:
        """The non-template kernels, in source order."""
        return self._native.kernels()

    @property
    def templates(self) -> tuple[Signature, ...]:
        return self._native.templates()

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """The compiler's warnings; a cache hit has them too."""
        return self._native.warnings()

    @property
    def fusion_report(self) -> tuple[Diagnostic, ...]:
        """A note for each fused loop, and for each op that was not fused."""
        return self._native.fusion_report()

    @property
    def origin(self) -> Origin:
        return cast(Origin, self._native.origin())

    def kernel(self, name: str | None = None) -> "Kernel":
        """Finds a kernel, by default the only one. "add<half>" compiles that instance on first
        use.
        """
        kernel = Kernel(self.engine, self._native.kernel(name or ""))
        if name and "<" in name:
            for diagnostic in kernel.module.warnings:
                if diagnostic not in self.warnings:
                    warn(CompileWarning(diagnostic))
        return kernel

    def emit(self, form: Literal["llvm", "asm"] = "llvm") -> str:
        """The optimised code as text. Compiles the source again."""
        if form not in ("llvm", "asm"):
            raise UsageError(f"{form!r} is neither 'llvm' nor 'asm'")
        return self._native.emit(form == "llvm")

    def serialize(self) -> bytes:
        """A saved module, for `Engine.deserialize`."""
        return self._native.serialize()

    def save(self, file: str | os.PathLike[str]) -> None:
        """Writes a saved module, for `Engine.load_module`."""
        self._native.save(file)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_module, (self.engine, self.serialize())

    def __repr__(self) -> str:
        names = [kernel.name for kernel in self.kernels]
        names += [f"{template.name}<...>" for template in self.templates]
        return f"<ascjit.Module with {', '.join(names) or 'no kernels'}>"


class Kernel:
    """An entry point: `kernel[blocks](*arguments)`. Picklable and thread-safe."""

    __iter__ = None  # else Python would iterate by indexing

    def __init__(
        self, engine: "Engine", native: _native.Kernel, constants: Mapping[str, object] = {}
    ) -> None:
        self.engine = engine
        self.signature = native.signature()
        self.name = self.signature.name
        self._native = native
        self._converter = Converter(native, self.signature)
        self._constants = dict(constants)  # what a specialisation has compiled in
        # What each launch needs, looked up once.
        self._caller = _native.Caller(native, engine._isolation_is_implicit)
        self._adapt = self._converter.adapt
        self._deliver = engine._deliver

    @property
    def module(self) -> Module:
        """The module with this kernel's code. An instance or a specialisation has its own."""
        return Module(self.engine, self._native.module())

    def __getitem__(self, blocks: SupportsIndex) -> "Launcher":
        if type(blocks) is int:
            count = blocks
        else:
            count = operator.index(blocks) if hasattr(blocks, "__index__") else 0
        if not 1 <= count <= _MAX_BLOCKS:
            raise ArgumentError(
                f"kernel {self.name} cannot be launched with {blocks!r} blocks; "
                f"the count must be an int from 1 to {_MAX_BLOCKS}"
            )
        return Launcher(self, count)

    if not TYPE_CHECKING:

        def __call__(self, /, *args, **named):
            raise ArgumentError(f"kernel {self.name} needs a number of blocks: kernel[8](...)")

    def specialize(self, /, **constants: object) -> "Kernel":
        """The same kernel with these numbers, structs or tiling data compiled in.

        A launch may omit them, and rejects other values for them.
        """
        converter, native = self._converter, self._native
        frozen = {name: converter.freeze(name, value) for name, value in constants.items()}
        plain = {name: converter.adapt(native.index_of(name), v) for name, v in frozen.items()}
        return Kernel(self.engine, native.specialize(plain), self._constants | frozen)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_kernel, (self.module, self.name, self._constants)

    def __repr__(self) -> str:
        return f"<ascjit.Kernel {self.signature}>"


class Launcher:
    """A kernel with its number of blocks."""

    __slots__ = ("blocks", "kernel")

    def __init__(self, kernel: Kernel, blocks: int) -> None:
        self.kernel = kernel
        self.blocks = blocks

    def __call__(self, /, *args: object, **named: object) -> None:
        """Returns when every block has ended. Nothing is copied, and the GIL is released."""
        kernel = self.kernel
        try:
            kernel._caller.launch(
                self.blocks, args, named, kernel._constants, kernel._adapt, kernel._deliver
            )
        except ArgumentError:
            kernel._converter.require_all(len(args), named, kernel._constants)
            raise

    def bind(self, /, *args: object, **named: object) -> "Call":
        """Converts the arguments once, to launch often or to benchmark."""
        kernel = self.kernel
        try:
            call = kernel._caller.bind(self.blocks, args, named, kernel._constants, kernel._adapt)
        except ArgumentError:
            kernel._converter.require_all(len(args), named, kernel._constants)
            raise
        return Call(kernel, self.blocks, call)


class Call:
    """A launch that is ready to be called. It keeps its tensors alive."""

    def __init__(self, kernel: Kernel, blocks: int, native: _native.Call) -> None:
        self.kernel = kernel
        self.blocks = blocks
        self._call = native
        native.isolation_is_implicit = kernel.engine._isolation_is_implicit

    def __call__(self) -> None:
        self._call.run(self.kernel._deliver)


def _restore_module(engine: "Engine", data: bytes) -> Module:
    return Module(engine, engine._native.deserialize(data))


def _restore_kernel(module: Module, name: str, constants: Mapping[str, object]) -> Kernel:
    return Kernel(module.engine, module._native.kernel(name), constants)
