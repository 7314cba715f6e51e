#!/usr/bin/env bash
# Builds and runs a project outside the tree that gets keepif in one of the three ways.
# usage: consume.sh find_package|add_subdirectory|FetchContent SOURCE_DIR BUILD_DIR [cmake options]
set -euo pipefail
way=$1 source=$2 build=$3
shift 3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

from=$source
if [[ $way == find_package ]]; then
  cmake --install "$build" --prefix "$work/installed" >/dev/null
  mv "$work/installed" "$work/prefix" # an installation may be moved
elif [[ $way == FetchContent ]]; then
  from=$work/repository
  git init -q -b main "$from"
  cp -r "$source"/{CMakeLists.txt,bindings,cmake,include,src} "$from"
  git -C "$from" add .
  git -C "$from" -c user.name=test -c user.email=test@localhost commit -qm "Add keepif"
fi

cp -r "$source/tests/package/consumer" "$work/consumer"
cmake -S "$work/consumer" -B "$work/build" -DWAY="$way" -DFROM="$from" \
  -DCMAKE_PREFIX_PATH="$work/prefix" --no-warn-unused-cli "$@"
cmake --build "$work/build" -j 2
"$work/build/on_cpu"
"$work/build/from_c"
if [[ -e $work/build/on_gpu ]]; then "$work/build/on_gpu"; fi
