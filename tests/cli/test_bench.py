"""The bench command's behaviour. No test here depends on how long anything takes."""

import json
import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest

BUMP = "bench KERNELS --kernel bump --seconds 0.01 --zeros x=i32:64"
QUICK = f"{BUMP} --quick --set n=64"


def test_times_come_with_their_context(ascjit):
    np.save("ones.npy", np.ones(64, "i4"))
    bench = ascjit.json(f"{BUMP} --set n=64 --threads 1 --expect x=ones.npy")["bench"]
    (case,) = bench["cases"]
    assert (bench["device"], bench["verified"], case["bytes"]) == ("cpu", True, 256)
    assert case["gb_per_second"] == pytest.approx(256e-9 / case["median_seconds"])
    share = case["gb_per_second"] / case["memory_gb_per_second"]
    assert case["bandwidth_share"] == pytest.approx(share)
    assert bench["compile"]["cold_seconds"] > 0


def test_the_text_says_whose_times_they_are_and_what_was_verified(ascjit):
    done = ascjit(QUICK)
    assert "not NPU times" in done.out and "not verified" in done.out
    assert done.err == ""


def test_a_wrong_case_is_named_and_nothing_is_timed(ascjit):
    np.save("ones.npy", np.ones(64, "i4"))
    document = ascjit.json(f"{QUICK} --sweep set:n=64,60 --expect x=ones.npy --save r.json", 1)
    assert "bench" not in document and not Path("r.json").exists()
    assert "set:n=60" in document["diagnostics"][-1]["message"]


def test_buffers_changed_in_place_are_restored_between_launches(ascjit):
    assert ascjit.json(f"{QUICK} --out x=x.npy")["bench"]["cases"][0]["restored"]
    assert np.load("x.npy").tolist() == [1] * 64
    assert not ascjit.json(f"{BUMP} --quick --set n=0")["bench"]["cases"][0]["restored"]


def test_sweeps_multiply_and_a_kernel_prints_once(ascjit):
    Path("k.cpp").write_text(
        '#include "kernel_operator.h"\n#if SIZE == 2\n#warning two\n#endif\n'
        '__global__ __aicore__ void k() { AscendC::printf("%d", SIZE); }\n'
    )
    document = ascjit.json(
        "bench k.cpp --quick --seconds 0 -DSIZE=9 --sweep define:SIZE=1,2 --sweep blocks=3,4"
        " --sweep threads=1"
    )
    assert [case["name"] for case in document["bench"]["cases"]] == [
        f"blocks={blocks} threads=1 define:SIZE={n}" for n in (1, 2) for blocks in (3, 4)
    ]
    assert document["printed"] == "111"
    assert [each["message"] for each in document["diagnostics"]] == ["two"]


def test_cases_are_compared_with_the_saved_ones_of_the_same_name(ascjit):
    ascjit(f"{QUICK} --sweep set:n=1,2 --save saved.json")
    saved = json.loads(Path("saved.json").read_text())["bench"]["cases"]
    document = ascjit.json(f"{QUICK} --sweep set:n=2,3 --compare saved.json")
    two, three = document["bench"]["cases"]
    assert two["over_saved"] == pytest.approx(two["median_seconds"] / saved[1]["median_seconds"])
    assert three["over_saved"] is None
    assert "no case" in document["diagnostics"][0]["message"]


def test_a_terminal_gets_a_progress_line(ascjit):
    reader, terminal = pty.openpty()
    subprocess.run(ascjit.argv(QUICK), stderr=terminal, stdout=subprocess.DEVNULL, check=True)
    os.close(terminal)
    assert b"\r\x1b[Kwarming up" in os.read(reader, 4096)
    os.close(reader)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--sweep n=1,2", "set:NAME"),
        ("--sweep blocks=1,0", "from 1 to 65535"),
        ("--sweep blocks=1 --sweep blocks=2", "swept twice"),
        ("--sweep blocks=1,2 --out x=x.npy", "--out"),
        ("--compare KERNELS", "not a run that ascjit bench saved"),
        ("--save absent/r.json", "absent/r.json"),
    ],
)
def test_wrong_options_are_explained(ascjit, options, cause):
    assert cause in ascjit.refusal(f"{QUICK} {options}")
