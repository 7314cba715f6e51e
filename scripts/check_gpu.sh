#!/usr/bin/env bash
# Every check that needs a GPU. docs/testing.md says what each stage shows.
source "$(dirname "$0")/common.sh"
export KEEPIF_REQUIRE_GPU=1

all_stages=(tests python stress schedules mutants sanitizers soak)
usage="usage: check_gpu.sh [--seconds N] [--steps N] [--build-only | --run-only] [STAGE...]
  --seconds N   of each stress run (30)
  --steps N     of the soak (10000000)
  STAGE         ${all_stages[*]} (all)"
seconds=30 steps=10000000 phases=(build run) stages=()
while (($# > 0)); do
  case $1 in
    --seconds) seconds=${2:?$usage} && shift ;;
    --steps) steps=${2:?$usage} && shift ;;
    --build-only) phases=(build) ;;
    --run-only) phases=(run) ;;
    *) [[ " ${all_stages[*]} " == *" $1 "* ]] || { echo "$usage" >&2 && exit 2; }; stages+=("$1") ;;
  esac
  shift
done

# stress DIRECTORY [option...]: runs the stress program there, on the library there.
stress() {
  LD_LIBRARY_PATH=$1/src:${LD_LIBRARY_PATH-} timeout $((2 * seconds + ${grace:-60})) ${wrapper-} \
    "$1/tests/keepif_stress" --gtest_filter='*gpu*' --gtest_brief=1 --seconds "$seconds" "${@:2}"
}

build_dev() { cmake --preset dev >/dev/null && cmake --build --preset dev "$@"; }

build_tests() { build_dev; }
run_tests() { ctest --preset dev; }

build_python() { :; }
run_python() { scripts/test_python.sh; }

build_stress() { build_dev --target keepif_stress; }
run_stress() {
  stress build/dev --threads 8
  stress build/dev --threads 8 --kilobytes 60000 --seed 500000
  echo "As three processes:"
  local seed jobs=()
  for seed in 1000000 2000000 3000000; do
    stress build/dev --threads 2 --seed $seed &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job"; done
}

build_schedules() {
  cmake --preset schedules >/dev/null
  cmake --build build/schedules --target keepif_stress
}
run_schedules() { stress build/schedules --threads 8 --kilobytes 20000 --seed 4000000; }

# Each removes one safeguard: a header in include/keepif/detail/cuda, and a sed command.
declare -A mutants=(
  [no_wait_for_loaded]='sync/handshake.cuh /while (seen < strips) seen = /d'
  [no_clearing_at_wrap]='sync/launch.cuh s/memory_.status\[i\] = 0;//'
  [old_count_unprotected]='sync/launch.cuh s/if (static_cast<int>(all % .*return false;/commit(all \/ sum_unit); &/'
)

build_mutants() {
  local copy=build/mutants/source name header
  mkdir -p $copy
  cp -ru CMakeLists.txt CMakePresets.json bindings cmake examples src tests $copy
  for name in "${!mutants[@]}"; do
    header=include/keepif/detail/cuda/${mutants[$name]%% *}
    cp -r include $copy
    sed -i "${mutants[$name]#* }" "$copy/$header"
    if cmp -s "$header" "$copy/$header"; then echo "$name no longer applies" >&2 && return 1; fi
    (cd $copy && build_schedules)
    mkdir -p "build/mutants/$name"/{src,tests}
    cp -P $copy/build/schedules/src/libkeepif.so* "build/mutants/$name/src"
    cp $copy/build/schedules/tests/keepif_stress "build/mutants/$name/tests"
  done
}

run_mutants() {
  local name status
  for name in "${!mutants[@]}"; do
    status=0
    grace=5 stress "build/mutants/$name" --threads 4 --kilobytes 30000 \
      >"build/mutants/$name/log" 2>&1 || status=$?
    if ((status == 124)); then
      echo "$name was caught: it hung"
    elif grep -m 1 -E 'differs in row|the count is|illegal memory|Which is' "build/mutants/$name/log"; then
      echo "$name was caught"
    else
      cat "build/mutants/$name/log" && echo "$name WAS NOT CAUGHT" && return 1
    fi
  done
}

build_sanitizers() { build_dev --target keepif_stress keepif_tests; }
run_sanitizers() {
  local tool seed=5000000 grace=120 wrapper
  for tool in memcheck racecheck synccheck initcheck; do
    echo "$tool:"
    wrapper="compute-sanitizer --tool $tool --error-exitcode 1"
    stress build/dev --threads 1 --load 0 --kilobytes 1000 --seed $((seed += 100000))
    stress build/dev --threads 1 --load 0 --kilobytes 40000 --seed $((seed += 100000))
    $wrapper build/dev/tests/keepif_tests --gtest_brief=1 \
      --gtest_filter='Outbox/gpu*:Births/gpu.Through*:Cases/gpu.No*:Cases/gpu.VeryWide*:Cases/gpu.Pitch*:Cases/gpu.Misal*'
  done
}

build_soak() { build_dev --target keepif_soak; }
run_soak() { build/dev/tests/keepif_soak "$steps"; }

[[ ${phases[0]} == run ]] || install_test_tools
for phase in "${phases[@]}"; do
  for stage in "${stages[@]:-${all_stages[@]}}"; do
    echo "==== $phase: $stage"
    "${phase}_$stage"
  done
done
echo "==== done"
