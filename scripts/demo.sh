#!/usr/bin/env bash
# Builds and runs a particle loop, on the GPU if there is one. Its argument is the number of steps.
source "$(dirname "$0")/common.sh"
install_build_tools

options=(-B build/demo -DKEEPIF_BUILD_TESTS=OFF -DKEEPIF_BUILD_BENCHMARKS=OFF)
if has_gpu && command -v "${CUDACXX:-nvcc}" >/dev/null; then
  program=demo_gpu
  cmake --preset dev "${options[@]}" -DKEEPIF_CUDA=ON
else
  if has_gpu; then echo "There is a GPU, but no nvcc on the PATH, so the demo uses the CPU."; fi
  program=demo_cpu
  cmake --preset cpu "${options[@]}"
fi
cmake --build build/demo --target $program
build/demo/examples/$program "$@"
