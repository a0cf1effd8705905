"""A large environment and a large node against small ones, in CPU time: scale.py BUILD_FOLDER."""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

ROUNDS = 5


def measure(command: list[str], variables: dict[str, str]) -> tuple[float, float]:
    """CPU milliseconds of a ready run with its workers, and its largest process in MiB."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    # Through GNU time, since a child of this script would count the script's own memory.
    timed = ["/usr/bin/time", "-f", "%M", *command]
    run = subprocess.run(timed, env=os.environ | variables, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    spent = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return spent * 1000, int(run.stderr.split()[-1]) / 1024


def compare(title: str, runs: dict[int, tuple[list[str], dict[str, str]]]) -> None:
    rounds = [[measure(*run) for run in runs.values()] for _ in range(ROUNDS)]
    (small, small_mib), (large, large_mib) = (min(each) for each in zip(*rounds))
    few, many = runs
    print(
        f"{title}: {few} take {small:.1f} ms and {small_mib:.1f} MiB, "
        f"{many} take {large:.1f} ms and {large_mib:.1f} MiB: "
        f"{large / small:.1f} times the CPU time (target: at most {many // few})"
    )


def make_environment(prefix: Path, packages: int) -> str:
    site = prefix / "lib/python3.12/site-packages"
    for number in range(packages - 1):
        (site / f"package{number}").mkdir(parents=True)
        (site / f"package{number}-1.0.dist-info").mkdir()
    (site / "torch").mkdir()
    (site / "torch/version.py").write_text("__version__ = '2.14.1+cu130'\ncuda = '13.0'\n")
    (site / "torch-2.14.1+cu130.dist-info").mkdir()
    (site / "torch-2.14.1+cu130.dist-info/RECORD").write_text("torch/version.py,,\n")
    (prefix / "pyvenv.cfg").touch()
    return str(prefix)


def main(build: Path) -> None:
    gpuready, fakes = str(build / "gpuready"), build / "fakes"
    doctor = [gpuready, "doctor", "--json", "--python"]
    with tempfile.TemporaryDirectory() as folder:
        prefixes = {
            count: make_environment(Path(folder, str(count)), count) for count in (30, 3000)
        }
        what_if = ["--driver", "580.95.05", "--gpu", "A100"]
        compare(
            "doctor, packages",
            {count: ([*doctor, prefix, *what_if], {}) for count, prefix in prefixes.items()},
        )
        if not (fakes / "cuda/libcuda.so.1").exists():
            print("skipped 64 GPUs: the fake libcuda needs cuda.h; see make test-all")
            return
        libraries = {"LD_LIBRARY_PATH": f"{fakes}/cuda:{fakes}/nvml"}
        nodes = {n: libraries | {"GPUREADY_FAKE": json.dumps({"gpus": n})} for n in (8, 64)}
        for command in [*doctor, prefixes[30]], [gpuready, "probe", "--json", "--backend", "cuda"]:
            compare(f"{command[1]}, GPUs", {n: (command, node) for n, node in nodes.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
