"""Where the scripts get their packages. The installers are stand-ins that log their arguments."""

import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

REAL_TOOLS = "bash cat cmp cp dirname env grep ln mkdir rm sed"
LOG = 'echo "${0##*/} $*" >>"$HOME/log"'
# Like conda, it refuses an environment that is directly inside another.
INSTALLER = f"""{LOG}
while [[ $1 != --prefix ]]; do shift; done
[[ ! -d $(dirname "$2")/conda-meta ]] && mkdir -p "$2/bin" "$2/lib" "$2/conda-meta"
"""


class Machine:
    """A checkout's scripts, and a PATH that has only what a test adds."""

    def __init__(self, home):
        self.home = home
        shutil.copytree(ROOT / "scripts", home / "scripts")
        (home / "bin").mkdir()
        for name in REAL_TOOLS.split():
            (home / "bin" / name).symlink_to(shutil.which(name))
        self.add("sudo", '"$@"')
        self.add("uname", "echo x86_64")

    def add(self, name, body=LOG):
        path = self.home / "bin" / name
        path.write_text(f"#!{shutil.which('bash')}\n{body}\n")
        path.chmod(0o755)

    def add_apt(self, has_llvm, installed=False):
        self.add("apt-get")
        self.add("apt-cache", "echo Package: llvm-22-dev" if has_llvm else "exit 100")
        self.add("dpkg-query", "echo installed" if installed else "exit 1")

    def install(self, script="demo", status=0, **variables):
        """Returns the installers' command lines."""
        log = self.home / "log"
        log.write_text("")
        line = f'source scripts/common.sh; install_packages {script}; echo "$python"'
        done = subprocess.run(
            [self.home / "bin/bash", "-c", line],
            cwd=self.home,
            env={"PATH": str(self.home / "bin"), "HOME": str(self.home), **variables},
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        self.errors = done.stderr
        self.uses_conda = done.stdout.endswith("/build-conda/bin/python3\n")
        return log.read_text().splitlines()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_nothing_is_installed_where_nothing_is_missing(machine):
    machine.add_apt(has_llvm=True, installed=True)
    machine.add("micromamba", INSTALLER)
    assert machine.install() == [] and not machine.uses_conda


def test_apt_is_preferred_where_it_has_llvm(machine):
    machine.add_apt(has_llvm=True)
    machine.add("micromamba", INSTALLER)
    update, install = machine.install()
    assert update.startswith("apt-get update") and " llvm-22-dev " in install
    assert not machine.uses_conda


def test_a_failure_of_apt_stops_the_script(machine):
    machine.add_apt(has_llvm=True)
    machine.add("apt-get", "exit 100")
    machine.add("micromamba", INSTALLER)
    assert machine.install(status=100) == []


@pytest.mark.parametrize("installer", ["micromamba", "mamba", "conda"])
def test_conda_forge_serves_where_apt_has_no_llvm(machine, installer):
    machine.add_apt(has_llvm=False)
    machine.add(installer, INSTALLER)
    _, *creations = machine.install()
    assert machine.uses_conda and " llvmdev=22 " in creations[0]
    for line in creations:
        assert line.startswith(installer) and "--override-channels --channel conda-forge" in line


def test_an_arm_machine_asks_for_its_own_packages(machine):
    machine.add("micromamba", INSTALLER)
    machine.add("uname", "echo aarch64")
    creation = machine.install()[0]
    assert " sysroot_linux-aarch64=" in creation and "linux-64" not in creation


@pytest.mark.parametrize("script", ["lint", "package"])
def test_a_script_that_conda_cannot_serve_installs_nothing(machine, script):
    machine.add("micromamba", INSTALLER)
    assert machine.install(script, status=1) == []
    assert f"scripts/{script} needs" in machine.errors


def test_the_environment_is_made_again_only_when_its_file_changes(machine):
    machine.add("micromamba", INSTALLER)
    assert machine.install()
    assert machine.install() == [] and machine.uses_conda
    with Path(machine.home, "scripts/environment.yml").open("a") as file:
        file.write("  - jq\n")
    assert machine.install()[0].endswith(" jq")


def test_with_no_installer_the_error_says_what_to_install(machine):
    machine.install(status=1)
    assert "micromamba, mamba or conda" in machine.errors


def test_the_tests_need_the_distributions_compiler(machine):
    machine.add("micromamba", INSTALLER)
    machine.install("test", status=1)
    assert "need g++" in machine.errors


def test_the_variable_and_then_the_build_folder_decide(machine):
    machine.add_apt(has_llvm=True, installed=True)
    machine.add("micromamba", INSTALLER)
    machine.install(ASCJIT_TOOLS="conda")
    assert machine.uses_conda
    machine.install()
    assert not machine.uses_conda
    (machine.home / "build").mkdir()
    (machine.home / "build/CMakeCache.txt").write_text("ASCJIT_CONDA:UNINITIALIZED=/x\n")
    machine.install()
    assert machine.uses_conda
    machine.install(ASCJIT_TOOLS="apt", status=2)
    assert "'system' or 'conda'" in machine.errors
