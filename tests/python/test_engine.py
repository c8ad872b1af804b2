"""Compiling, errors, what kernels say, isolation and pickling."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ascjit

HEAD = '#include "kernel_operator.h"\n'
STORE = HEAD + "__global__ __aicore__ void put(__gm__ int32_t* out) { *out = VALUE; }"


def stored(module):
    out = np.zeros(1, np.int32)
    module.kernel()[1](out)
    return out[0]


def test_an_engine_as_the_device_drops_assertions_even_after_pickling():
    source = STORE.replace("*out = VALUE;", "ASSERT(stale_name); *out = 7;")
    with pytest.raises(ascjit.CompileError):
        ascjit.compile(source)
    module = ascjit.Engine(as_device=True).compile(source)
    assert stored(module) == stored(pickle.loads(pickle.dumps(module))) == 7


def test_options_reach_the_compiler(tmp_path):
    (tmp_path / "four.h").write_text("#define VALUE 4\n")
    assert stored(ascjit.compile(STORE, defines={"VALUE": True, "BARE": None})) == 1
    assert stored(ascjit.compile(STORE, defines=["VALUE=2"])) == 2
    assert (
        stored(ascjit.compile('#include "v.h"\n' + STORE, headers={"v.h": "#define VALUE 3"})) == 3
    )
    assert stored(ascjit.compile("#include <four.h>\n" + STORE, include_dirs=tmp_path)) == 4
    assert stored(ascjit.compile(STORE, defines="VALUE=TILING_KEY_VAR", tiling_key=5)) == 5


def test_wrong_options_are_refused_by_name():
    with pytest.raises(TypeError, match="'define' is not an option"):
        ascjit.compile(STORE, define={})
    with pytest.raises(TypeError, match=r"'check' is not an option.*ascjit\.Engine"):
        ascjit.compile(STORE, check=True)
    for options in (
        {"tiling_key": -1},
        {"headers": 3},
        {"defines": 3},
        {"tiling": {"n": "u7"}},
        {"tiling": [1]},
    ):
        with pytest.raises(ascjit.UsageError, match=f"option '{next(iter(options))}'"):
            ascjit.compile(STORE, **options)
    for options, words in [
        ({"threads": -1}, "threads"),
        ({"isa": "mmx"}, "mmx"),
        ({"soc": "Z80"}, "Z80"),
        ({"timeout": 0}, "timeout"),
        ({"auto_specialize": "often"}, "often"),
    ]:
        with pytest.raises(ascjit.UsageError, match=words):
            ascjit.Engine(**options)
    with pytest.raises(ascjit.UsageError, match=r"missing\.cpp"):
        ascjit.compile_file("missing.cpp")


def test_a_file_name_given_as_source_points_to_compile_file(examples):
    with pytest.raises(ascjit.CompileError) as raised:
        ascjit.compile(str(examples / "add.cpp"))
    assert "use compile_file" in raised.value.__notes__[0]


def test_a_pickle_keeps_auto_specialize():
    def restored(when):
        return pickle.loads(pickle.dumps(ascjit.Engine(auto_specialize=when)))

    # Pickles with the same options share an engine.
    assert restored("never") is restored("never") is not restored("always")


def test_an_engine_has_its_own_settings_and_cache(tmp_path):
    options = {"threads": 3, "isa": "baseline", "soc": "Ascend910B3", "cache_dir": tmp_path}
    engine = ascjit.Engine(**options)
    assert (engine.threads, engine.isa) == (3, ascjit.supported_isas()[0])
    assert (engine.soc.cube_cores, engine.soc in ascjit.known_socs()) == (20, True)
    origins = [
        each.compile(STORE, defines={"VALUE": 1}).origin
        for each in (engine, engine, ascjit.Engine(**options))
    ]
    assert origins == ["compiled", "memory_cache", "disk_cache"]
    assert (engine.cache_info().dir, engine.cache_info().entries) == (tmp_path, 1)
    engine.clear_cache()
    assert engine.cache_info().entries == 0


def test_an_engine_can_specialise_at_the_first_launch(examples, tmp_path):
    engine = ascjit.Engine(auto_specialize="always", cache_dir=tmp_path)
    x = np.arange(100, dtype=np.float32)
    z = np.zeros_like(x)
    engine.compile_file(examples / "axpy.cpp").kernel()[2](x, x, z, 2, {"length": 100, "tile": 16})
    np.testing.assert_array_equal(z, 3 * x)
    assert engine.cache_info().entries == 2


def test_a_module_describes_itself(kernels, add):
    assert [template.name for template in kernels.templates] == ["store"]
    assert str(kernels.kernel("bump").signature) == "bump(int32_t *x, uint32_t n)"
    assert kernels.kernel("bump").signature.parameters[1].dtype == "u32"
    assert ("\ndefine " in add.module.emit(), "\t.text" in add.module.emit("asm")) == (True, True)
    assert add.module.fusion_report[0].severity == "note"
    with pytest.raises(ascjit.UsageError, match="touch, pair"):
        kernels.kernel()


def test_a_compile_error_carries_its_diagnostics(tmp_path):
    (tmp_path / "k.cpp").write_bytes(b"\nint x = y;  // \xff\n")
    with pytest.raises(ascjit.CompileError, match=r"k\.cpp:2:9: error") as caught:
        ascjit.compile_file(tmp_path / "k.cpp")
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        (diagnostic,) = error.diagnostics
        assert diagnostic.location == ascjit.SourceLocation(str(tmp_path / "k.cpp"), 2, 9)
        assert diagnostic.source_line == "int x = y;  // \ufffd"
        assert str(diagnostic) == str(error)


def test_a_fault_carries_its_diagnostic_and_the_engine_goes_on(add, xyz):
    x, y, z = xyz
    with pytest.raises(ascjit.KernelFault, match="argument 'z'") as caught:
        add[8](x, y, z[:5])
    (fault,) = caught.value.diagnostics
    assert (fault.kernel, fault.block, fault.severity) == ("add_custom", 5, "error")
    assert "DataCopy(to" in fault.source_line
    add[8](x, y, z)
    np.testing.assert_array_equal(z, x + y)


def test_warnings_go_to_the_warnings_module(add, xyz):
    with pytest.warns(ascjit.CompileWarning, match="mine.cpp:1:2: warning: careful"):
        ascjit.compile("#warning careful\n", name="mine.cpp")
    x, y, z = xyz
    with pytest.warns(ascjit.KernelWarning, match="argument 'y'") as caught:
        add[8](x, y[:7], z)
    assert (caught[0].filename, caught[0].message.diagnostic.block) == (__file__, 7)


def test_prints_go_to_sys_stdout_even_before_a_fault(kernels, capsys):
    kernels.kernel("greet")[2]()
    assert capsys.readouterr().out == "block 0\nblock 1\n"
    source = HEAD + '__global__ __aicore__ void k() { AscendC::printf("last"); AscendC::Trap(); }'
    with pytest.raises(ascjit.KernelFault):
        ascjit.compile(source).kernel()[1]()
    assert capsys.readouterr().out == "last"


def test_callbacks_take_their_place(root, xyz):
    said = []
    engine = ascjit.Engine(on_print=said.append, on_warning=said.append)
    engine.compile_file(root / "tests/cli/kernels.cpp").kernel("greet")[1]()
    engine.compile_file(root / "examples/add.cpp").kernel()[8](xyz[0][:1], *xyz[1:])
    assert (said[0], said[1].severity, len(said)) == ("block 0\n", "warning", 2)


def test_threads_compile_and_launch_at_once():
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda n: stored(ascjit.compile(STORE, defines={"VALUE": n})), range(8))
    assert list(results) == list(range(8))


def test_a_kernel_outlives_its_engine_and_python_ends_cleanly(examples):
    script = f"""
import ascjit, gc, threading, numpy as np
add = ascjit.Engine().compile_file({str(examples / "add.cpp")!r}).kernel()
x = np.ones(2048, np.float16)
call = add[1].bind(x, x, x)
del add
gc.collect()
call()
print(x[0])
threading.Thread(target=lambda held=call: threading.Event().wait(), daemon=True).start()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "2.0\n", "")


def test_kernels_pickle_to_a_process_that_lacks_their_sources(tmp_path, kernels, monkeypatch):
    (tmp_path / "v.h").write_text("#define VALUE 9\n")
    (tmp_path / "k.cpp").write_text('#include "v.h"\n' + STORE)
    module = ascjit.Engine(soc="Ascend910B3").compile_file(tmp_path / "k.cpp")
    with pytest.warns(UserWarning):
        fixed = kernels.kernel("by_pointer").specialize(tiling={"rows": 4})
    sent = pickle.dumps((module, kernels.kernel("store<int32_t>"), fixed))
    for file in tmp_path.iterdir():
        file.unlink()
    monkeypatch.setenv("ASCJIT_CACHE_DIR", str(tmp_path))
    script = """
import pickle, sys, numpy as np
module, store, fixed = pickle.load(sys.stdin.buffer)
ints, floats = np.zeros(2, np.int32), np.zeros(6, np.float32)
module.kernel()[1](ints)
store[1](ints[1:], 5)
fixed[1](floats)
print(*ints, floats[0], module.engine.soc.name, module.origin, store.engine is fixed.engine)
"""
    done = subprocess.run([sys.executable, "-c", script], input=sent, stdout=subprocess.PIPE)
    assert done.stdout == b"9 5 4.0 Ascend910B3 saved True\n"


def test_a_module_is_saved_and_loaded(tmp_path):
    ascjit.compile(STORE, defines={"VALUE": 6}).save(tmp_path / "saved")
    assert stored(ascjit.load_module(tmp_path / "saved")) == 6
    with pytest.raises(ascjit.UsageError):
        ascjit.default_engine().deserialize((tmp_path / "saved").read_bytes()[:-1])


def test_the_package_runs_the_command():
    done = subprocess.run([sys.executable, "-m", "ascjit", "--version"], stdout=subprocess.PIPE)
    assert done.stdout.decode() == f"ascjit {ascjit.__version__}\n"
