#!/usr/bin/env bash
# Builds everything and runs the tests. Its arguments go to ctest.
source "$(dirname "$0")/common.sh"
install_test_tools

cmake --preset dev
cmake --build --preset dev
ctest --preset dev -j 2 "$@"
