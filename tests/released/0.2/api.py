"""What release 0.2 added to the Python package, and its pickles. Runs in a copy of this folder."""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest

import ascjit
from ascjit.testing import Counterexample, Tensor, assert_matches

warnings.simplefilter("error", UserWarning)
X = np.arange(16, dtype=np.float32)
LINE = {"count": 16, "terms": [3, 1]}
PLAIN = "kernels/plain.cpp"
LARGEST = 2**31 - 1
out = np.zeros(1, np.int32)


def offsets(kernel):
    y = np.zeros_like(X)
    kernel[1](X, y, None, {"count": 16, "steps": [1, -1]})
    return (y == X + np.tile([1, -1], 8)).all()


def unpickle(name):
    return pickle.loads(Path("saved", name).read_bytes())


layout = {"count": "u32", "steps": ("f32", 2)}
module = ascjit.compile_file("offset/op_kernel/offset.cpp", tiling=layout, role="operator_kernel")
assert offsets(module.kernel())
operator = ascjit.load_operator("offset")
plan = operator.plan(X, y=X.copy(), step=0.5)
assert plan.tiling["count"] == 16 and list(plan.tiling["steps"]) == [0.5, -0.5]
assert operator.soc.name == "Ascend910B1"
cube = ascjit.tile_matmul(64, 128, 32, a="f16", bias=True, cores=2, base=(32, 64, None))
assert (cube["N"], cube["baseM"], cube["isBias"]) == (128, 32, 1) and cube["usedCoreNum"] <= 2

page, coverage, notes = ascjit.Page("a title"), ascjit.Coverage(), []
engine = ascjit.Engine(
    check=ascjit.CheckOptions(allow=["overflow"]),
    auto_specialize="never",
    on_note=notes.append,
    on_trace=page.add,
    on_coverage=coverage.merge,
)
module = engine.compile_file(PLAIN)
for value in (1, LARGEST, 0):
    module.kernel("successor")[1](out, value)
assert [note.check for note in notes if note.check] == ["overflow"]
assert coverage.files[PLAIN][37] == ascjit.LineCoverage(count=3, branches=(2, 1))

comparison = ascjit.compare(np.where(X < 14, X, 0), X, rtol=0, atol=0.5)
assert not comparison and ascjit.compare(X, X).identical
assert (comparison.mismatches, comparison.max_error, comparison.tail_only) == (2, 15, True)
assert comparison.first == ascjit.Mismatch(14, (14,), actual=0, expected=14, error=14)
page.add(module).add(coverage).add(comparison, "y").add_printed("some text").save("page.html")
assert Path("page.html").read_text(encoding="utf-8") == page.html() and "some text" in page.html()

affine = ascjit.compile_file(PLAIN).kernel("affine")
trials = {
    "inputs": {"x": Tensor("n", values=(1, 2))},
    "outputs": {"y": "n"},
    "arguments": {"line": lambda n: LINE | {"count": n}},
    "sizes": {"n": [8, 16]},
    "examples": 2,
    "seed": 1,
}
assert_matches(affine, lambda x: 3 * x + 1, **trials)
with pytest.raises(Counterexample) as smallest:
    assert_matches(affine, lambda x: 3 * x, **trials)
assert smallest.value.sizes == {"n": 8}

assert offsets(unpickle("tiling.pickle"))
as_device, unpadded, waiving = unpickle("engines.pickle")
with pytest.raises(ascjit.CompileError):
    as_device.compile(
        "__global__ __aicore__ void k(__gm__ float* p, unsigned n) { *p = float(n); }"
    )
with pytest.raises(ascjit.KernelFault):
    unpadded.compile_file(PLAIN).kernel("affine")[1](X, X[:8].copy(), LINE)
# It waives overflows, and checks without auto-sync.
waiving.compile_file(PLAIN).kernel("successor")[1](out, LARGEST)
with pytest.raises(ascjit.CheckError):
    waiving.compile_file(PLAIN).kernel("affine")[1](X, X.copy(), LINE)

trace, stored_coverage, mismatch, check = unpickle("records.pickle")
assert (trace.kernel, trace.bytes_in, trace.calls["Muls"]) == ("affine", X.nbytes, 1)
assert "affine" in str(trace) and trace.limiting_pipe in trace.busy_cycles
stored_coverage.merge(coverage)
assert "DA:37,4\n" in stored_coverage.lcov()
assert mismatch == comparison.first and check == ascjit.CheckOptions(allow=["race:a.cpp:1"])

# Last, as the plug-in's options apply to every engine.
options = "--ascjit-check --ascjit-soc=Ascend910B3 --ascjit-threads=1 --ascjit-allow=race"
assert pytest.main([*options.split(), "--ascjit-coverage=kernels.info", "with_plugin.py"]) == 0
assert "DA:37,1\n" in Path("kernels.info").read_text()
