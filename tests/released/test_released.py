"""Runs what was written against each release, in a copy of its folder. See README.md."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("ASCJIT_BUILD_DIR", HERE.parents[1] / "build")).resolve()
PROGRAMS = BUILD / "tests/released"
RELEASES = sorted(path.parent.name for path in HERE.glob("*/commands.json"))


@pytest.fixture(scope="session")
def cache_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(params=RELEASES)
def release(request, cache_dir, tmp_path, monkeypatch):
    monkeypatch.setenv("ASCJIT_CACHE_DIR", str(cache_dir))
    monkeypatch.chdir(shutil.copytree(HERE / request.param, tmp_path / "copy"))
    return request.param


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == status, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def known_part(actual, stored):
    """`actual` without the members that `stored` lacks."""
    if isinstance(actual, dict) and isinstance(stored, dict):
        return {key: known_part(actual[key], stored[key]) for key in stored if key in actual}
    if isinstance(actual, list) and isinstance(stored, list) and len(actual) == len(stored):
        return list(map(known_part, actual, stored))
    return actual


@pytest.mark.parametrize("program", ["api_cpp", "api_c", "acl_cpp"])
def test_native_program(release, program):
    run(PROGRAMS / f"released_{release}_{program}")


def test_program_built_with_the_toolkit(release):
    if not Path("toolkit.c").exists():
        pytest.skip("that release had no toolkit")
    run(BUILD / "bin/ascjit", "toolkit", "kit")
    package = PROGRAMS / f"libreleased_{release}_package.so"
    run(PROGRAMS / f"released_{release}_toolkit_c", "kit/lib64/libascendcl.so", package)


def test_python_program(release):
    python = os.environ.get("ASCJIT_PYTHON", sys.executable)
    if not python:
        pytest.skip("the Python package is not built")
    # A build tree has no entry point through which pytest would find the plug-in.
    plugin = {"PYTEST_PLUGINS": "_ascjit_pytest", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    run(python, "-B", "api.py", env=os.environ | plugin | {"PYTHONPATH": str(BUILD / "python")})


def test_command_lines(release):
    for stored in json.loads(Path("commands.json").read_text()):
        words = shlex.split(stored["line"])
        output = run(BUILD / "bin/ascjit", *words, status=stored["exit_status"])
        if "json" in stored:
            assert known_part(json.loads(output), stored["json"]) == stored["json"], stored["line"]
