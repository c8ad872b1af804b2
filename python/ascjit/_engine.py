"""The Engine class, and the default engine that the package's functions use."""

import functools
import math
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any, Unpack

import ascjit._native as _native
from ascjit._coverage import Coverage
from ascjit._errors import CompileError, CompileWarning, KernelWarning, UsageError, warn
from ascjit._kernel import Module
from ascjit._notebook import isolates_by_default
from ascjit._operator import Operator
from ascjit._options import CheckOptions, CompileOptions, StrPath, assign, native_options
from ascjit._records import CacheInfo, Diagnostic, Soc
from ascjit._trace import Trace


def _warn_of(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        warn(CompileWarning(diagnostic))


def _print(text: str) -> None:
    if sys.stdout is not None:
        sys.stdout.write(text)
        if hasattr(sys.stdout, "flush"):
            sys.stdout.flush()


class Engine:
    """Owns the compiler, the caches and the worker threads. Threads may share it.

    threads: how many run a launch; 0 means one for each CPU.
    isa: one of `supported_isas()`, or "baseline"; by default the best.
    soc: the name of one of `known_socs()`; by default the first.
    cache_dir, disk_cache_bytes, memory_cache_modules: 0 turns a cache off.
    auto_specialize: when a kernel is compiled again for a launch's sizes: "hot", "never", "always".
    check: launches run under the checker, whose errors raise CheckError.
    as_device: behaves like the device and its compiler, with their errors and lower precision.
    padding_bytes: bytes past a global buffer that may be accessed without a fault. Default: 64.
    isolation: compiles and launches run in a child process, so that a crash is an exception.
        By default only in a notebook.
    timeout: seconds for each compile and launch; it implies isolation.
    on_print: gets what a launch printed, instead of `sys.stdout`.
    on_warning: gets a launch's warnings, instead of `warnings`.
    on_note: gets a checked launch's waived findings, and notes on what could not be checked.
        The latter have no `check`.
    on_trace: gets each launch's trace. Launches are then slower than with `check`.
    on_coverage: gets each launch's line and branch counts, even if it faults. Disables fusion.

    Callbacks run on the launching thread, once the launch has ended. A long launch that keeps
    printing calls on_print earlier too.
    """

    def __init__(
        self,
        *,
        threads: int = 0,
        isa: str | None = None,
        soc: str | None = None,
        cache_dir: StrPath | None = None,
        disk_cache_bytes: int | None = None,
        memory_cache_modules: int | None = None,
        auto_specialize: str | None = None,
        check: bool | CheckOptions = False,
        as_device: bool = False,
        padding_bytes: int | None = None,
        isolation: bool | None = None,
        timeout: float | None = None,
        on_print: Callable[[str], object] | None = None,
        on_warning: Callable[[Diagnostic], object] | None = None,
        on_note: Callable[[Diagnostic], object] | None = None,
        on_trace: Callable[[Trace], object] | None = None,
        on_coverage: Callable[[Coverage], object] | None = None,
    ) -> None:
        options = _native.EngineOptions()
        for name, value in {
            "threads": threads,
            "soc": soc,
            "cache_dir": cache_dir,
            "disk_cache_bytes": disk_cache_bytes,
            "memory_cache_modules": memory_cache_modules,
            "as_device": as_device,
            "padding_bytes": padding_bytes,
        }.items():
            if value is not None:
                assign(options, name, value)
        if isa is not None and not options.set_isa(isa):
            levels = ", ".join(_native.supported_isas())
            raise UsageError(f"'{isa}' is not a level; this CPU has baseline, {levels}")
        if auto_specialize is not None:
            options.set_auto_specialize(auto_specialize)
        if timeout is not None and not 0 < timeout < math.inf:
            raise UsageError(f"option 'timeout' needs seconds, more than 0, not {timeout}")
        unasked = isolation is None and timeout is None
        self._isolation_is_implicit = unasked and isolates_by_default()
        if isolation or timeout is not None or self._isolation_is_implicit:
            options.isolate(timeout or 0)
        if check:
            rules = check if isinstance(check, CheckOptions) else CheckOptions()
            options.check(rules.auto_sync, rules.non_finite, rules.allow)
        if on_note is not None:
            options.note()
        if on_trace is not None:
            options.trace()
        if on_coverage is not None:
            options.cover()
        options.print_on_any_thread = on_print is None
        self._native = _native.Engine(options)
        self._on_print = on_print
        self._on_warning = on_warning
        self._on_note = on_note
        self._on_trace = on_trace
        self._on_coverage = on_coverage
        # The options that a pickle keeps: those not specific to this machine or process.
        self._portable = {
            "threads": threads,
            "soc": soc,
            "auto_specialize": auto_specialize,
            "check": check,
            "as_device": as_device,
            "padding_bytes": padding_bytes,
            "isolation": isolation,
            "timeout": timeout,
        }

    @property
    def threads(self) -> int:
        return self._native.threads()

    @property
    def isa(self) -> str:
        return self._native.isa()

    @property
    def soc(self) -> Soc:
        return self._native.soc()

    def cache_info(self) -> CacheInfo:
        return self._native.cache_info()

    def clear_cache(self) -> None:
        """Empties both caches. Modules in use stay valid."""
        self._native.clear_cache()

    def _deliver(
        self,
        printed: str,
        warnings: Iterable[Diagnostic],
        traces: Iterable[Trace],
        coverages: Iterable[Coverage],
    ) -> None:
        if printed:
            (_print if self._on_print is None else self._on_print)(printed)
        for trace in traces:
            if self._on_trace is not None:
                self._on_trace(trace)
        for coverage in coverages:
            if self._on_coverage is not None:
                self._on_coverage(coverage)
        for diagnostic in warnings:
            if diagnostic.severity == "note" and self._on_note is not None:
                self._on_note(diagnostic)
            elif self._on_warning is not None:
                self._on_warning(diagnostic)
            else:
                warn(KernelWarning(diagnostic))

    def compile(self, source: str, **options: Unpack[CompileOptions]) -> Module:
        """Compiles kernel source, or finds it in the cache."""
        try:
            return self._compiled(self._native.compile(source, native_options(options)))
        except CompileError as error:
            if os.path.isfile(source):  # noqa: PTH113 (Path.is_file raises for a long text)
                error.add_note("compile takes the source's text; for a file, use compile_file")
            raise

    def compile_file(self, file: StrPath, **options: Unpack[CompileOptions]) -> Module:
        return self._compiled(self._native.compile_file(file, native_options(options)))

    def deserialize(self, data: bytes) -> Module:
        """Loads the result of `Module.serialize`. Trust it as you would a shared library."""
        return Module(self, self._native.deserialize(bytes(data)))

    def load_module(self, file: StrPath) -> Module:
        """Loads a file that `Module.save` wrote."""
        return Module(self, self._native.load_module(file))

    def load_operator(
        self, folder: StrPath, operator: str | None = None, **options: Unpack[CompileOptions]
    ) -> Operator:
        """Loads a project's host side. `operator` is needed when the project has several."""
        native = self._native.load_operator(folder, operator or "", native_options(options))
        _warn_of(native.warnings())
        return Operator(self, native)

    def _compiled(self, native: _native.Module) -> Module:
        _warn_of(native.warnings())
        return Module(self, native)

    def __reduce__(self) -> tuple[Any, ...]:
        given = tuple(
            (name, value)
            for name, value in self._portable.items()
            if value or (name in ("padding_bytes", "isolation") and value is not None)
        )
        return _shared_engine, (given,)

    def __deepcopy__(self, memo: object) -> "Engine":
        return self

    def __repr__(self) -> str:
        return f"<ascjit.Engine for {self.soc.name}, on {self.threads} threads with {self.isa}>"


@functools.cache
def _shared_engine(options: tuple[tuple[str, Any], ...]) -> Engine:
    return Engine(**dict(options))


def default_engine() -> Engine:
    """The engine of this module's functions, made on first use."""
    return _shared_engine(())


def compile(source: str, **options: Unpack[CompileOptions]) -> Module:
    """`Engine.compile` on the default engine."""
    return default_engine().compile(source, **options)


def compile_file(file: StrPath, **options: Unpack[CompileOptions]) -> Module:
    """`Engine.compile_file` on the default engine."""
    return default_engine().compile_file(file, **options)


def load_module(file: StrPath) -> Module:
    """`Engine.load_module` on the default engine."""
    return default_engine().load_module(file)


def load_operator(
    folder: StrPath, operator: str | None = None, **options: Unpack[CompileOptions]
) -> Operator:
    """`Engine.load_operator` on the default engine."""
    return default_engine().load_operator(folder, operator, **options)
