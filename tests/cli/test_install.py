"""The installed tree, used from outside the checkout after being moved."""

import os
import shutil
import subprocess

import pytest

CMAKE = os.environ.get("CMAKE_COMMAND", "cmake")


def call(*argv):
    done = subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture
def prefix(ascjit, tmp_path):
    call(CMAKE, "--install", ascjit.build, "--prefix", tmp_path / "first")
    yield (tmp_path / "first").rename(tmp_path / "moved")
    shutil.rmtree(tmp_path / "moved")


def test_the_installed_program_uses_the_installed_library(ascjit, prefix):
    assert str(prefix) in call("ldd", prefix / "bin/ascjit")
    shutil.copy(ascjit.root / "examples/add.cpp", ".")
    assert "add_custom" in call(prefix / "bin/ascjit", "compile", "add.cpp", "--no-cache")


def test_gcc_builds_the_embedding_example_against_the_package(ascjit, prefix):
    shutil.copytree(ascjit.root / "examples/embed", "embed")
    call(
        CMAKE,
        *("-S", "embed", "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}"),
        *("-DCMAKE_CXX_COMPILER=g++", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"),
    )
    call(CMAKE, "--build", "out")
    assert call("out/embed") == "1024 of 1024 elements are right\n"
