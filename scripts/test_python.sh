#!/usr/bin/env bash
# Builds a wheel, installs it in build/python, and tests it there. PYTHON names the interpreter; the
# tests of PyTorch, CuPy and JAX run if it has them. The arguments go to pip, as in -Ccmake.define.X=Y.
source "$(dirname "$0")/common.sh"
python=${PYTHON:-python3}
install_build_tools

rm -rf build/python/installed
"$python" -m pip install -q --upgrade --target build/python/tools nanobind scikit-build-core pytest
export PYTHONPATH=$PWD/build/python/installed:$PWD/build/python/tools
"$python" -c 'import numpy' 2>/dev/null || "$python" -m pip install -q --target build/python/tools numpy
"$python" -m pip install -q --no-build-isolation --target build/python/installed \
  -Cbuild-dir=build/python/cmake -Ccmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON "$@" .
"$python" -m pytest -q
scripts/extract_code.sh docs/python.md python build/python/docs.py
"$python" build/python/docs.py
"$python" benchmarks/python.py 1000 >/dev/null # it checks its results
if "$python" -c 'import torch' 2>/dev/null; then "$python" examples/prune_splats.py 100000; fi
