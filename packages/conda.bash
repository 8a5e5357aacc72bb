# shellcheck shell=bash
# usage: install_from_conda_forge PREFIX AFTERWARDS PACKAGE...
# Installs the packages unless they are there already, and then runs the command AFTERWARDS.
install_from_conda_forge() {
  local prefix=$1 afterwards=$2 packages=("${@:3}") conda action=create
  local stamp=$prefix/opfuzz-packages.txt
  if [ -f "$stamp" ] && [ "$(cat "$stamp")" = "${packages[*]}" ]; then
    return 0
  fi
  if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "$0: needs micromamba, mamba or conda on the PATH" >&2
    exit 2
  fi
  if [ -d "$prefix/conda-meta" ]; then
    action=install
  fi
  if ! "$conda" "$action" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}"; then
    echo "$0: $conda could not install ${packages[*]}" >&2
    exit 2
  fi
  "$afterwards"
  echo "${packages[*]}" >"$stamp"
}
