# What the scripts share. They source this file, and then run in the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs those of the named Debian packages that are missing. If it cannot, the build goes on,
# and CMake says what it lacks.
install_packages() {
  local missing=() package
  for package; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  { "${apt[@]}" update && "${apt[@]}" install -y "${missing[@]}" >/dev/null; } ||
    echo "Could not install ${missing[*]}; going on without." >&2
}

install_build_tools() { install_packages g++ cmake ninja-build libhwy-dev "$@"; }

install_test_tools() {
  install_build_tools git gfortran libgtest-dev libopenmpi-dev openmpi-bin "$@"
}

has_gpu() { nvidia-smi -L >/dev/null 2>&1; }

# Device code is built for this machine's GPU or, with none, for one architecture.
if has_gpu; then export CUDAARCHS=${CUDAARCHS:-native}; else export CUDAARCHS=${CUDAARCHS:-90-real}; fi
