# shellcheck shell=bash
# Sourced by common.sh: the tools and libraries from conda-forge.

conda_env=$PWD/build-conda

# Prints the first of the installers that is present.
conda_installer() {
  local name
  for name in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
    if type -P "$name"; then return; fi
  done
  cat >&2 <<'END'
error: this needs LLVM 22 and other packages from conda-forge, and nothing here can install them.
  Put micromamba, mamba or conda on the PATH, and run the script again.
  micromamba is one file and needs no root:
  https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html
END
  return 1
}

# Makes a new environment in the folder $1. The other arguments name its packages.
conda_create() {
  local installer
  installer=$(conda_installer) || exit
  rm -rf "$1"
  # Not --quiet, which hides micromamba's errors.
  "$installer" create --yes --override-channels --channel conda-forge --prefix "$@" >/dev/null
}

# Installs scripts/environment.yml into $conda_env, and makes the scripts use it.
# shellcheck disable=SC2034  # common.sh reads the variables
use_conda() {
  if ! cmp -s scripts/environment.yml "$conda_env/environment.yml"; then
    conda_installer >/dev/null
    echo "Installing scripts/environment.yml from conda-forge into build-conda/ (3 GB)" >&2
    # Not every conda's `create` reads such a file.
    local packages
    mapfile -t packages < <(sed -n '/^dependencies:/,$ s/^  - //p' scripts/environment.yml)
    [[ $(uname -m) == x86_64 ]] || packages=("${packages[@]/linux-64/linux-$(uname -m)}")
    conda_create "$conda_env" "${packages[@]}"
    # The newest that manylinux_2_28 allows; see cmake/OldLibstdcxx.cmake. conda refuses an
    # environment that is directly inside another.
    conda_create "$conda_env/envs/oldest" --no-deps libstdcxx-ng=7.3
    # The system's g++ would find these on the PATH, and link against the wrong glibc.
    rm -f "$conda_env"/bin/{as,ld,ld.bfd,ld.gold}
    # The scripts and the tests use Debian's names.
    ln -sf llvm-config "$conda_env/bin/llvm-config-22"
    ln -sf clangd "$conda_env/bin/clangd-22"
    ln -sf pkgconf "$conda_env/bin/pkg-config"
    ln -sf libclang.so "$conda_env/lib/libclang-22.so"
    cp scripts/environment.yml "$conda_env/environment.yml"
  fi
  export ASCJIT_TOOLS=conda
  PATH=$conda_env/bin:$PATH
  python=$conda_env/bin/python3
  # The environment's versions move, and a new warning must not stop a user's build.
  toolchain=("-DASCJIT_CONDA=$conda_env" -DASCJIT_WERROR=OFF)
}
