#!/usr/bin/env bash
# Tests the Julia package, and runs its example, on the library that scripts/test.sh built.
source "$(dirname "$0")/common.sh"
export KEEPIF_LIBRARY=${KEEPIF_LIBRARY:-$PWD/build/dev/src/libkeepif_c.so}
export JULIA_LOAD_PATH=$PWD/bindings/julia:@stdlib
"${JULIA:-julia}" --threads=4 bindings/julia/KeepIf/test/runtests.jl
"${JULIA:-julia}" examples/from_julia.jl
scripts/extract_code.sh docs/julia.md julia build/docs.jl
"${JULIA:-julia}" build/docs.jl
