"""Runs clang-tidy on every source file of a build. clang cannot read nvcc's command lines, so each
command is cut down to its definitions and include paths."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def clang_flags(entry: dict[str, str]) -> list[str]:
    flags = []
    for flag in shlex.split(re.sub("-isystem[ =]", "-I", entry["command"])):
        ours = flag.startswith(f"-I{Path.cwd()}") and "/build/" not in flag
        if flag.startswith(("-D", "-I")):
            flags.append(flag if ours else re.sub("^-I", "-isystem", flag))
    if entry["file"].endswith(".c"):
        return [*flags, "-std=c23"]
    if entry["file"].endswith(".cu"):
        cuda = Path(shutil.which("nvcc") or "").resolve().parents[1]
        flags += ["-xcuda", f"--cuda-path={cuda}", "--cuda-host-only", "--cuda-gpu-arch=sm_90"]
        flags += [f"-isystem{cuda}/include/cccl", "-Wno-unknown-cuda-version"]
        return [*flags, "-std=c++20", "-fopenmp"]
    return [*flags, "-std=c++23", "-fopenmp"]


def tidy(entry: dict[str, str]) -> bool:
    command = ["clang-tidy-22", "--quiet", "--config-file=.clang-tidy", entry["file"], "--"]
    run = subprocess.run(command + clang_flags(entry), capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout, run.stderr, flush=True)
    return run.returncode == 0


def main(builds: list[str]) -> int:
    entries = {
        entry["file"]: entry
        for build in reversed(builds)
        for entry in json.loads(Path(build, "compile_commands.json").read_text())
        if entry["file"].endswith((".c", ".cpp", ".cu"))
        and not re.search("/nanobind/|/docs_", entry["file"])
    }
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(tidy, entries.values()))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} files are clean")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
