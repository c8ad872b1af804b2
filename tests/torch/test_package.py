"""Runs the Python package's tests of PyTorch tensors, as its own Python has no PyTorch."""

import os
import subprocess

import pytest
from test_torch_npu import BUILD, HERE, PYTHON, needs_pytorch

SUFFIX = "import sysconfig; print(sysconfig.get_config_var('EXT_SUFFIX'), end='')"


@needs_pytorch
def test_tensors_as_arguments() -> None:
    suffix = subprocess.check_output([PYTHON, "-c", SUFFIX], text=True)
    if not (BUILD / f"python/ascjit/_native{suffix}").exists():
        pytest.skip(f"the package is not built for {PYTHON}")
    tests = HERE.parent / "python/test_torch.py"
    command = [PYTHON, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", tests]
    subprocess.run(
        command, env=os.environ | {"PYTHONPATH": str(BUILD / "python")}, check=True, timeout=600
    )
