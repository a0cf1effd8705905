"""The tables against real wheels: no recommended build is one that doctor would reject."""

import json
from pathlib import Path

import pytest
from support.machines import values

TABLES = json.loads((Path(__file__).resolve().parents[2] / "data/tables.json").read_text())
CAPABILITIES = sorted(
    {row.get("architecture") for row in TABLES["gpus"] if row["vendor"] == "nvidia"} - {None}
)
# The rigs leave out NVIDIA's libraries, so only these causes speak of the build itself.
MISFITS = {"gpu_too_new", "gpu_too_old", "ptx_too_new", "driver_too_old", "platform_unsupported"}


@pytest.mark.parametrize(
    "name, framework",
    [
        ("torch-default", "torch"),
        ("frameworks-cuda", "jax"),
        ("frameworks-cuda", "tensorflow"),
        ("frameworks-cuda", "xgboost"),
        ("frameworks-cuda", "cupy"),
        ("frameworks-cuda", "onnxruntime"),
        ("onnxruntime-ptx", "onnxruntime"),
    ],
)
def test_doctor_accepts_the_real_wheel_wherever_it_is_recommended(gpuready, rig, name, framework):
    prefix = rig(name)

    def ask(command, driver, gpu):
        words = ["--python", prefix, "--framework", framework, "--driver", driver, "--gpu", gpu]
        return gpuready(command, "--json", *words).report

    builds = map(values, ask("doctor", "580", "8.0")["facts"]["builds"])
    [build] = [each for each in builds if each["framework"] == framework]
    version, cuda = build["version"].partition("+")[0], build["toolkit"].partition(".")[0]
    checked = 0
    for driver in "535", "570", "580":
        for gpu in CAPABILITIES:
            choice = ask("recommend", driver, gpu)
            if choice["version"] != version or cuda not in choice["build"]:
                continue
            checked += 1
            findings = ask("doctor", driver, gpu)["findings"]
            misfits = [
                it for it in findings if it["framework"] == framework and it["code"] in MISFITS
            ]
            assert not misfits, (driver, gpu)
    assert checked


def test_an_x86_torch_is_not_ready_for_a_gb10(gpuready, rig):
    words = ["doctor", "--json", "--python", rig("torch-default"), "--driver", "580"]
    assert gpuready(*words, "--gpu", "12.1").report["cause"] == "ok"
    for more in [], ["--arch", "aarch64"]:
        assert gpuready(*words, "--gpu", "GB10", *more).report["cause"] == "platform_unsupported"
