"""compile, cache, and what every command shares."""

import re
import subprocess
from pathlib import Path

import pytest

HEADER = b'#include "kernel_operator.h"\n'


def test_version_and_help(ascjit):
    assert ascjit("--version").out == f"ascjit {ascjit.json('--version')['version']}\n"
    assert "compile" in ascjit("--help").out
    assert "--expect" in ascjit.json("run --help")["help"]
    assert ascjit("help").out == ascjit("--help").out
    assert ascjit("help cache info").out == ascjit("cache info --help").out


@pytest.mark.parametrize("command", ["run", "bench", "compile"])
def test_every_option_is_in_the_manual(ascjit, command):
    manual = (ascjit.root / "docs/reference/cli.md").read_text()
    options = set(re.findall(r"--[a-z-]+", ascjit(f"{command} --help").out))
    assert {option for option in options if f"`{option}" not in manual} == set()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "no command"),
        ("walk", "'walk' is not a command"),
        ("cache", "info, clear"),
        ("run", "FILE"),
        ("run ADD --speed 3", "unknown arguments: --speed 3\n"),
        ("run ADD --blocks 0x", "not a whole number"),
        ("run ADD --blocks 1 --blocks 2", "--blocks is given more than once"),
        ("run ADD --blockDim 8", "did you mean --blocks?"),
        ("run ADD --soc-version=X", "did you mean --soc?"),
        ("run absent.cpp", "absent.cpp"),
        ("compile ADD --emit elf", "elf"),
    ],
)
def test_usage_errors_come_as_text_and_as_json(ascjit, line, cause):
    assert cause in ascjit.refusal(line)
    document = ascjit.json(line, status=2)
    assert document["status"] == "usage_error" and cause in document["error"]


def test_output_that_cannot_be_written_is_a_failure(ascjit):
    with Path("/dev/full").open("w") as full:
        assert subprocess.run(ascjit.argv("--version"), stdout=full).returncode == 2


def test_compile_lists_kernels_templates_and_fields(ascjit):
    text = ascjit("compile KERNELS").out
    assert re.search(r"kernels.cpp:\d+: kernel bump\(.*x, uint32_t n\)", text)
    assert "template store(" in text and "tiling.shape[3]: i32" in text
    (kernel,) = ascjit.json("compile KERNELS --kernel 'store<half>'")["kernels"]
    parameters = [(p["name"], p["kind"], p["dtype"]) for p in kernel["parameters"]]
    assert parameters == [("out", "buffer", "f16"), ("value", "scalar", "f16")]


def test_emit_prints_code_alone(ascjit):
    code = ascjit("compile ADD --emit llvm").out
    assert "define " in code and code == ascjit.json("compile ADD --emit llvm")["code"]
    assert ".text" in ascjit("compile ADD --emit asm").out


def test_the_fusion_report_is_printed_on_request(ascjit):
    assert ascjit("compile ADD").err == ""
    assert "note" in ascjit("compile ADD --fusion-report").err
    assert "fusion" in ascjit.json("compile ADD --fusion-report")


def test_defines_folders_and_the_tiling_key_reach_the_compiler(ascjit):
    Path("头文件").mkdir()
    Path("头文件/b.h").write_text("#define B 20\n")
    Path("核.cpp").write_bytes(
        HEADER + b'#include "b.h"\n__global__ __aicore__ void k() {\n'
        b'  if (TILING_KEY_IS(3)) AscendC::printf("%d", A + B + C);\n}\n'
    )
    assert ascjit("run -DA=100 -D C -I 头文件 核.cpp --tiling-key 3").out == "121"


def test_a_gbk_source_line_gives_valid_json(ascjit):
    Path("k.cpp").write_bytes(HEADER + "int a = oops;  // 中文\r\n".encode("gbk"))
    assert ascjit("compile k.cpp", status=3).err.startswith("k.cpp:2:9: error:")
    (error,) = ascjit.json("compile k.cpp", status=3)["diagnostics"]
    assert error["source_line"].startswith("int a = oops;")


def test_warnings_go_to_standard_error_on_a_cache_hit_too(ascjit):
    Path("k.cpp").write_bytes(HEADER + b"#warning careful\n__global__ __aicore__ void k() {}\n")
    for _ in range(2):
        done = ascjit("run k.cpp")
        assert done.out == "" and done.err.count("warning: careful") == 1


def test_the_cache_is_used_described_bypassed_and_cleared(ascjit, monkeypatch, tmp_path):
    monkeypatch.setenv("ASCJIT_CACHE_DIR", str(tmp_path / "cache"))
    origins = [ascjit.json(f"compile ADD {flag}")["origin"] for flag in ["--no-cache", "", ""]]
    assert origins == ["compiled", "compiled", "disk_cache"]
    info = ascjit.json("cache info")["cache"]
    assert (info["dir"], info["entries"]) == (str(tmp_path / "cache"), 1)
    assert ascjit.json("cache clear")["removed"]["entries"] == 1
    assert "entries: 0" in ascjit("cache info").out
