"""The toolkit's torch_npu, used as a project uses it. The project, with its tests, is in project/.

They run in the Python that ASCJIT_TORCH_PYTHON names, or else the one that scripts/test installs.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("ASCJIT_BUILD_DIR", HERE.parents[1] / "build"))
PYTHON = Path(os.environ.get("ASCJIT_TORCH_PYTHON", BUILD / "torch/bin/python"))
PYTEST = "python -m pytest -q --tb=short -rfE -p no:cacheprovider"

needs_pytorch = pytest.mark.skipif(
    not PYTHON.exists() and "CI" not in os.environ, reason=f"no PyTorch in {PYTHON}"
)
pytestmark = needs_pytorch


class Project:
    """Runs a line of shell in a copy of project/, after set_env.sh."""

    def __init__(self, top: Path) -> None:
        self.top = top
        shutil.copytree(HERE / "project", top / "project")
        shutil.copytree(HERE.parent / "cli/toolkit/operator", top / "project/operator")
        subprocess.run([BUILD / "bin/ascjit", "toolkit", top / "kit"], check=True)

    def __call__(self, line: str, status: int = 0) -> str:
        done = subprocess.run(
            ["sh", "-euc", f". ../kit/set_env.sh; {line}"],
            cwd=self.top / "project",
            env={
                **os.environ,
                "PATH": f"{PYTHON.parent}:{os.environ['PATH']}",
                "ASCJIT_CACHE_DIR": str(self.top / "cache"),
            },
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        assert done.returncode == status, done.stdout
        return done.stdout


@pytest.fixture(scope="module")
def sh(tmp_path_factory: pytest.TempPathFactory) -> Project:
    return Project(tmp_path_factory.mktemp("torch"))


@pytest.fixture(scope="module")
def built(sh: Project) -> Project:
    sh("bisheng -c -fPIC kernels.asc && python setup.py build_ext --inplace")
    sh("msopgen gen -i operator/AddBias.json -c ai_core-Ascend910B1 -lan cpp -out op")
    sh("cp operator/add_bias.asc op/op_kernel/add_bias.cpp; bash op/build.sh; op/build_out/*.run")
    return sh


def line_of(comment: str) -> str:
    lines = (HERE / "project/kernels.asc").read_text().splitlines()
    (number,) = (i for i, line in enumerate(lines, 1) if line.endswith(comment))
    return f"kernels.asc:{number}:"


def failures(output: str) -> dict[str, str]:
    """The exception that pytest shows for each failed test."""
    _, *parts = re.split(r"^_+ (?:\w+\.)?test_(\w+) _+$", output, flags=re.M)
    texts = ("\n".join(re.findall(r"^E .*", part, re.M)) for part in parts[1::2])
    return dict(zip(parts[::2], texts, strict=True))


def test_a_failed_build_says_why_and_leaves_pytorch_usable(sh: Project) -> None:
    script = "import torch; print(torch.ones(2).sum()); import torch_npu"
    output = sh(f"ASCJIT_CACHE_DIR=other CXX=no-such-compiler python -c '{script}'", 1)
    assert "tensor(2.)" in output
    assert re.search("ImportError: ascjit cannot build torch_npu.*\nno-such-compiler", output)


def test_processes_that_start_together_build_it_once(sh: Project) -> None:
    shutil.rmtree(sh.top / "cache/torch_npu", ignore_errors=True)
    one = "python -c 'import torch_npu, torch; print(torch.ones(2).npu())'"
    output = sh(f"{one} & {one}; wait")
    assert output.count("tensor([1., 1.], device='npu:0')") == 2
    assert output.count("building torch_npu") == 1


def test_a_wrong_setting_is_named(sh: Project) -> None:
    assert "ASCJIT_CHECK is 'true'" in sh(f"ASCJIT_CHECK=true {PYTEST} device_cases.py", 2)


def test_a_kernel_that_no_longer_compiles_raises(sh: Project) -> None:
    (sh.top / "project/late.asc").write_text("""
__global__ __aicore__ void k(__gm__ float* x, unsigned n) { *x = (float)n; }
extern "C" void launch() { k<<<1, nullptr, nullptr>>>(nullptr, 1); }
""")
    script = "import ctypes, torch; torch.npu.init(); ctypes.CDLL('./late.so').launch(); "
    sh("ASCJIT_AS_DEVICE=0 bisheng -shared late.asc -o late.so")
    output = sh(f'python -c "{script} torch.npu.synchronize()"', 1)
    assert re.search(r"RuntimeError: .*late\.asc:2:", output, re.S)
    assert "status is 4 because of late.asc:2:" in sh(f'python -c "{script}"', 4)


def test_a_refused_launch_raises_at_the_next_wait(sh: Project) -> None:
    (sh.top / "project/none.asc").write_text("""
__global__ __aicore__ void k() {}
extern "C" void launch() { k<<<0, nullptr, nullptr>>>(); }
""")
    script = "import ctypes, torch; torch.npu.init(); ctypes.CDLL('./none.so').launch(); "
    sh("bisheng -shared none.asc -o none.so")
    output = sh(f'python -c "{script} torch.npu.synchronize()"', 1)
    assert re.search(r"RuntimeError: .*with 0 blocks", output, re.S)


def test_the_device(sh: Project) -> None:
    sh(f"{PYTEST} device_cases.py")


@pytest.mark.parametrize("check", [0, 1])
def test_an_extension(built: Project, check: int) -> None:
    output = built(f"ASCJIT_CHECK={check} {PYTEST} -s kernel_cases.py")
    assert "kernels.asc" not in output


def test_a_fault_fails_its_own_test_with_the_line(built: Project) -> None:
    failed = failures(built(f"{PYTEST} faulty_cases.py", 1))
    assert list(failed) == ["far_overrun", "two_streams"]
    assert line_of("writes y") in failed["far_overrun"]


def test_blocks_have_no_padding_unless_as_the_device(built: Project) -> None:
    failed = failures(built(f"ASCJIT_AS_DEVICE=0 {PYTEST} faulty_cases.py -k near_overrun", 1))
    assert line_of("writes y") in failed["near_overrun"]


def test_the_checker_fails_a_test_whose_kernel_lacks_a_wait(built: Project) -> None:
    failed = failures(built(f"ASCJIT_CHECK=1 {PYTEST} faulty_cases.py", 1))
    assert list(failed) == ["far_overrun", "missing_wait", "half_written_input", "two_streams"]
    assert line_of("needs the wait") in failed["missing_wait"]
    assert line_of("reads x") in failed["half_written_input"]
