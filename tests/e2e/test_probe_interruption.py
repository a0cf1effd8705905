"""The probe as a process: signals, deadlines, the terminal, and what it saves."""

import contextlib
import fcntl
import json
import os
import pty
import re
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

import pytest
from support.boosters import xgboost
from support.environments import Environment, write
from support.terminals import drain

NO_OPENCL = {"OCL_ICD_VENDORS": "/nonexistent"}
HANG = {"function": "cuLaunchKernel", "hang": True}


def is_running(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_command(build_dir, fakes, tmp_path, ending):
    log = write(tmp_path / "calls")
    env = fakes("cuda", "nvml", gpus=3, faults=[HANG], log=str(log)) | NO_OPENCL

    def hung():
        return set(re.findall(r"(\d+) cuLaunchKernel", log.read_text()))

    with subprocess.Popen(
        [build_dir / "gpuready", "probe", "--prometheus", tmp_path / "gpuready.prom"],
        env=env,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        all_hung = soon(lambda: len(hung()) == 3) and all(map(is_running, hung()))
        command.send_signal(ending)
    assert all_hung and command.returncode == -ending
    assert soon(lambda: not any(map(is_running, hung())))
    assert list(tmp_path.iterdir()) == [log]


def test_a_hung_gpu_leaves_the_others_time_to_train(gpuready, fakes, tmp_path):
    environment = Environment(tmp_path / "env")
    xgboost(environment.booster("xgboost", "3.2.0"))
    env = fakes("cuda", "nvml", gpus=2, faults=[HANG | {"gpu": 0}]) | NO_OPENCL
    options = ["--framework", "xgboost", "--python", environment.prefix, "--timeout", "6"]
    report = gpuready("probe", "--json", *options, env=env).report
    assert [each["status"] for each in report["devices"]] == ["timeout", "pass", "skipped"]


def test_each_round_of_a_listing_gets_half_the_timeout(gpuready, fakes):
    env = fakes("cuda", "nvml", faults=[{"function": "nvmlInit*", "hang": True}]) | NO_OPENCL
    assert "did not finish within 1 s" in gpuready("list", "--timeout", "2", env=env).stdout


@pytest.mark.parametrize("columns", [32, 200])
def test_the_bar_fits_the_terminal_and_is_wiped(build_dir, gpuready, columns):
    words = ["probe", "--backend", "cpu", "--duration", "0.6"]
    assert gpuready(*words).stderr == ""

    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    run = subprocess.run([build_dir / "gpuready", *words], stdout=subprocess.PIPE, stderr=theirs)
    *frames, wipe, rest = drain(ours, theirs).split("\r")[1:]
    assert all(frame.startswith("Probing [") for frame in frames) and "#" in frames[-1]
    assert wipe.isspace() and columns > len(wipe) >= max(map(len, frames)) and rest == ""
    assert b"Probing" not in run.stdout


@pytest.mark.parametrize(
    "command", [["list"], ["probe"], ["probe", "--device", "1"], ["doctor", "--probe"]]
)
def test_a_saved_report_gives_the_same_answer(gpuready, fakes, command):
    faults = [
        {"function": "hip*", "crash": True},
        {"function": "cuMemcpy*", "gpu": 1, "corrupt": True},
    ]
    env = fakes("cuda", "nvml", "hip", gpus=[{"mig": [{}, {}]}, {}], faults=faults) | NO_OPENCL
    live = gpuready(*command, "--json", env=env)
    replayed = gpuready("explain", "-", "--json", input=live.stdout)
    for key in ("verdict", "cause", "devices", "backends", "findings"):
        assert replayed.report[key] == live.report[key]


@pytest.mark.parametrize("function", ["cuInit", "cuLaunchKernel"])
@pytest.mark.parametrize("whom, verdict", [("all", "ready"), ("workers", "undecided")])
def test_being_suspended_past_the_timeout_blames_no_gpu(
    build_dir, fakes, tmp_path, function, whom, verdict
):
    log = write(tmp_path / "calls")
    slow = {"function": function, "nth": 1, "sleep_ms": 500}
    env = fakes("cuda", "nvml", faults=[slow], log=str(log)) | NO_OPENCL

    def callers():
        return set(map(int, re.findall(rf"(\d+) {function}", log.read_text())))

    def send(number, processes):
        for pid in filter(is_running, processes):
            os.kill(pid, number)

    words = [build_dir / "gpuready", "probe", "--json", "--timeout", "6"]
    with subprocess.Popen(words, env=env, stdout=subprocess.PIPE) as command:
        assert soon(callers)
        if whom == "all":
            stopped = [command.pid, *callers()]
            send(signal.SIGSTOP, stopped)
            time.sleep(7)
            send(signal.SIGCONT, stopped)
        while whom == "workers" and command.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                send(signal.SIGSTOP, callers())
            time.sleep(0.02)
        report = json.loads(command.communicate()[0])
    assert report["verdict"] == verdict, report["findings"]
    assert {each["code"] for each in report["findings"]} <= {"unknown"}
