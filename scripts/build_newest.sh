#!/usr/bin/env bash
# Checks that the library and the benchmark compile and link with the newest nvcc and CCCL, which it
# installs from PyPI under build/. Nothing is optimised, so do not time what it builds.
source "$(dirname "$0")/common.sh"
install_build_tools

wheels=$PWD/build/newest/wheels
build=$PWD/build/newest/cmake
cuda=$wheels/nvidia/cu13
cccl=$wheels/cuda/cccl/headers/include

fail() { echo "build_newest: $*" >&2 && exit 1; }

# Always from nothing, so that no older release or object file survives.
rm -rf build/newest
install=("${PYTHON:-python3}" -m pip install -q --no-compile --root-user-action ignore --target "$wheels")
"${install[@]}" nvidia-cuda-nvcc
"${install[@]}" --no-deps cuda-cccl # only its headers are wanted
[[ -x $cuda/bin/nvcc ]] || fail "the newest nvcc is not in $cuda; set \$cuda to its folder"

# Gives the wheels the layout of a toolkit, which nvcc and CMake expect.
ln -s "$cccl" "$cuda/include/cccl"
ln -s "$cuda"/lib/libcudart.so.* "$cuda/lib/libcudart.so"

host=$(command -v "${CXX:-g++}")
cmake -S . -B "$build" -G Ninja --log-level WARNING -DKEEPIF_CUDA=ON -DKEEPIF_BUILD_{TESTS,EXAMPLES}=OFF \
  -DCMAKE_CUDA_COMPILER="$cuda/bin/nvcc" -DCUDAToolkit_ROOT="$cuda" \
  -DCMAKE_{CXX,CUDA_HOST}_COMPILER="$host" \
  -DCMAKE_CXX_FLAGS_RELEASE=-O0 -DCMAKE_CUDA_FLAGS_RELEASE='-O0 --Ofast-compile=max' \
  -DCMAKE_DISABLE_FIND_PACKAGE_{hwy,MPI}=ON
cmake --build "$build" -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target keepif keepif_benchmark

# A toolkit elsewhere on the machine could have stood in, so ask the build what it really used.
compilers=$(ninja -C "$build" -t commands keepif_benchmark | grep -oE '[^ ]*nvcc ' | sort -u)
[[ $compilers == "$cuda/bin/nvcc " ]] || fail "CUDA was compiled by $compilers, not by $cuda/bin/nvcc"

headers=$(ninja -C "$build" -t deps | awk '/^ / { print $1 }' | sort -u)
for header in cuda_runtime_api.h cub/version.cuh thrust/version.h cuda/std/__cccl/version.h; do
  used=$(grep "/$header$" <<<"$headers") || fail "no source included $header"
  stray=$(cd "$build" && xargs realpath <<<"$used" | grep -vF "$(realpath "$wheels")/" || true)
  [[ -z $stray ]] || fail "the build read $stray, which is not from $wheels"
done

gcc=$(find "$build" -name '*.cu.o' -exec readelf -p .comment {} + | sed -n 's/.*GCC: (.*) //p' | sort -uV)
((${gcc%%.*} >= 16)) || fail "nvcc used GCC $gcc; set CXX to GCC 16 or later"

nvcc=$("$cuda/bin/nvcc" --version | sed -n 's/.*, V//p')
cub=$(awk '$1 == "#define" && $2 == "CUB_VERSION" { print $3 }' "$cccl/cub/version.cuh")
echo "Built with nvcc $nvcc, CCCL $((cub / 100000)).$((cub / 100 % 1000)).$((cub % 100)) and GCC $gcc in $SECONDS s"
