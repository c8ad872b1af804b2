# shellcheck shell=bash
# Sourced by the other scripts; changes to the top of the checkout.

set -euo pipefail
cd -P "$(dirname "${BASH_SOURCE[0]}")/.."

# Debian's own Python is the one that has python3-numpy.
python=/usr/bin/python3
# CMake options that choose the compiler and libraries.
toolchain=()
source scripts/conda.sh

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

apt_install() {
  echo "Installing $*"
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

apt_update() {
  # One unreachable source must not stop us: the install says if anything is really missing.
  as_root apt-get update -qq || true
}

# Installs what is missing of scripts/packages.txt: the unmarked packages, and those marked $1.
# Fails if the distribution has no LLVM 22, unless ASCJIT_TOOLS is "system".
use_system() {
  local name mark missing=()
  if ! command -v apt-get >/dev/null; then
    [[ ${ASCJIT_TOOLS:-} == system ]] || command -v clang++-22 >/dev/null || return 1
    echo "note: no apt-get here; install the equivalents of scripts/packages.txt yourself" >&2
    return
  fi
  while read -r name mark; do
    [[ $name != \#* && (-z $mark || $mark == "$1") ]] || continue
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] ||
      missing+=("$name")
  done <scripts/packages.txt
  ((${#missing[@]})) || return 0

  apt_update
  [[ ${ASCJIT_TOOLS:-} == system || $(apt-cache show llvm-22-dev 2>/dev/null) ]] || return 1
  apt_install "${missing[@]}" && return
  local status=$?
  ((EUID == 0)) || echo "note: with no root, set ASCJIT_TOOLS=conda" >&2
  exit $status
}

# Installs the packages that the script $1 needs: the distribution's, or else conda-forge's.
install_packages() {
  local tools=${ASCJIT_TOOLS:-}
  # A build folder cannot change its compiler.
  if [[ -z $tools ]] && grep -qs '^ASCJIT_CONDA:' build/CMakeCache.txt; then tools=conda; fi
  case $tools in
    conda) ;;
    system | '') if use_system "$1"; then return; fi ;;
    *)
      echo "error: ASCJIT_TOOLS is '$tools'; it must be 'system' or 'conda'" >&2
      exit 2
      ;;
  esac
  if [[ $1 == lint || $1 == package ]]; then
    echo "error: scripts/$1 needs the packages of a distribution that has LLVM 22" >&2
    exit 1
  fi
  use_conda
  # Host programs read the system's C++ headers, and the tests build programs as a user would.
  if [[ $1 == test ]] && ! command -v g++ >/dev/null; then
    if ! command -v apt-get >/dev/null; then
      echo "error: the tests need g++; install your distribution's" >&2
      exit 1
    fi
    apt_update
    apt_install g++ make
  fi
}

venv=build/venv

# Installs scripts/requirements.txt into $venv. From then on build/ has the Python package too.
install_requirements() {
  cmp -s scripts/requirements.txt $venv/requirements.txt && return
  "$python" -m venv $venv
  $venv/bin/pip install --quiet --requirement scripts/requirements.txt
  cp scripts/requirements.txt $venv/requirements.txt
}

torch=build/torch

# Installs scripts/torch.txt into $torch. It comes from conda-forge, as PyPI's build brings 5 GB of CUDA.
install_pytorch() {
  cmp -s scripts/torch.txt $torch/torch.txt && return
  if ! command -v micromamba >/dev/null; then
    echo "note: no micromamba here, so no PyTorch; see tests/torch/test_torch_npu.py" >&2
    return
  fi
  micromamba create --quiet --yes --prefix "$PWD/$torch" --channel conda-forge --file scripts/torch.txt
  cp scripts/torch.txt $torch/torch.txt
}

# Arguments go to CMake.
configure() {
  local options=(-DASCJIT_BUILD_PYTHON=OFF)
  if [[ -f $venv/requirements.txt ]]; then
    options=(-DASCJIT_BUILD_PYTHON=ON "-DPython_EXECUTABLE=$PWD/$venv/bin/python")
  fi
  # A build by hand may have turned these off.
  options+=(-DASCJIT_BUILD_TESTS=ON -DASCJIT_BUILD_BENCHMARKS=ON)
  cmake --preset release --log-level=WARNING "${toolchain[@]}" "${options[@]}" "$@" >/dev/null
}

# Builds the target $1 in build/.
build() {
  configure -B build
  cmake --build --preset release --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
    --target "$1"
}
