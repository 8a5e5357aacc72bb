# shellcheck shell=bash
# Moves to a scratch folder, and defines what the scripts here share.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

# Runs a command that must fail, and looks for some text in what it prints.
fails_with() {
  local text=$1 status=0
  "${@:2}" >output 2>&1 || status=$?
  ((status != 0)) && grep -F -- "$text" output && return
  cat output
  return 1
}

# Runs a command that must pass, and looks for some text in what it prints, however CMake wraps it.
passes_with() {
  "${@:2}" >output 2>&1 && tr -s ' \n' ' ' <output | grep -qF -- "$1" && return
  cat output
  return 1
}
