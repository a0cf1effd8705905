"""No exit 0 beside an installed build that cannot work on the machine."""

import shutil
import sys

import pytest
from support.environments import Environment, fatbin, library
from support.machines import Machine

CUDNN = "nvidia-cudnn-cu12"


@pytest.fixture
def env(tmp_path):
    return Environment.venv(tmp_path / "env")


@pytest.fixture
def doctor(gpuready, env):
    def run(gpu, *more, command="doctor", driver="580"):
        what_if = ["--gpu", gpu, "--driver", driver]
        return gpuready(command, "--json", "--python", env.prefix, *what_if, *more)

    return run


def add_tensorflow(env, version="2.22.0"):
    info = "build_info = {'cuda_version': '12.5', 'is_cuda_build': True}\n"
    files = {"tensorflow/__init__.py": "", "tensorflow/python/platform/build_info.py": info}
    env.distribution("tensorflow", version, files)
    kernels = {".nv_fatbin": fatbin("sm_60 sm_70 sm_80 compute_90", ptx=(8, 5))}
    library(env.site / "tensorflow/libtensorflow_framework.so.2", sections=kernels)


def outcome(run):
    return run.returncode, run.report["cause"]


@pytest.mark.parametrize(
    "gpu, more",
    [
        ("GB10", ["--arch", "aarch64"]),
        ("GB10", []),
        ("p6e-gb200.36xlarge", []),
        ("A100", ["--os", "windows"]),
        ("A100", ["--python-version", "3.13"]),
    ],
)
def test_binaries_for_another_platform(doctor, env, gpu, more):
    lib = env.torch()
    shutil.copyfile(sys.executable, env.python.resolve())
    with (lib / "libtorch_python.so").open("r+b") as file:
        file.seek(18)
        file.write((62).to_bytes(2, "little"))  # x86-64, whatever the host
    assert outcome(doctor("A100", "--arch", "x86_64", "--python-version", "3.12.9")) == (0, "ok")
    run = doctor(gpu, *more)
    assert outcome(run) == (1, "platform_unsupported")
    assert not any(step["command"] for step in run.report["findings"][0]["fix"])


def test_an_arm_environment_can_be_judged_from_a_login_node(doctor, env):
    with (env.torch() / "libtorch_python.so").open("r+b") as file:
        file.seek(18)
        file.write((183).to_bytes(2, "little"))
    assert outcome(doctor("GB10")) == (0, "ok")
    assert outcome(doctor("A100", "--arch", "x86_64")) == (1, "platform_unsupported")


def test_a_plain_library_suits_any_python(doctor, env):
    env.booster("xgboost", "3.2.0", kernels=["sm_80"])
    assert outcome(doctor("A100", "--python-version", "3.13")) == (0, "ok")


@pytest.mark.parametrize("gpus", ["V100", "GTX 1080", "A100, V100"])
def test_a_cudnn_that_dropped_the_gpu_is_fixed(doctor, env, gpus):
    add_tensorflow(env)
    env.distribution(CUDNN, "9.17.0.29")
    run = doctor(gpus, "--dry-run", command="fix")
    assert outcome(run) == (1, "gpu_too_old")
    assert f'"{CUDNN}<9.11"' in run.report["fix"]["steps"][-1]["command"]
    assert outcome(doctor("A100")) == (0, "ok")


@pytest.mark.parametrize("framework", ["jax", "tensorflow", "onnxruntime"])
@pytest.mark.parametrize("gpus, capped", [("V100", True), ("A100, V100", True), ("A100", False)])
def test_a_recommendation_caps_cudnn_for_old_gpus(doctor, framework, gpus, capped):
    run = doctor(gpus, "--framework", framework, "--arch", "x86_64", command="recommend")
    assert run.report["command"].count(f'"{CUDNN}<9.11"') == capped


@pytest.mark.parametrize("visible, status", [("1", 0), ("0", 1), ("0,1", 1)])
def test_a_hidden_gpu_needs_no_older_cudnn(gpuready, tmp_path, visible, status):
    machine = Machine(tmp_path / "root").with_nvidia("580.95.05", "V100", "A100")
    machine.set(CUDA_VISIBLE_DEVICES=visible, CUDA_DEVICE_ORDER="PCI_BUS_ID")
    env = Environment.venv(machine.path("/env"))
    add_tensorflow(env)
    env.distribution(CUDNN, "9.17.0.29")
    assert gpuready("doctor", "--root", machine.root, "--python", "/env").returncode == status


@pytest.mark.parametrize("numpy, cause", [("2.6.0", "package_mismatch"), ("2.5.5", "ok")])
@pytest.mark.parametrize("version", ["2.20.0", "2.22.0"])
def test_a_numpy_that_breaks_the_import(doctor, env, version, numpy, cause):
    add_tensorflow(env, version)
    env.distribution("numpy", numpy)
    run = doctor("A100")
    assert run.report["cause"] == cause
    assert ('\\"numpy<2.6\\"' in run.stdout) == (cause != "ok")


@pytest.mark.parametrize("gpu, driver", [("A100", "580"), ("none", "none")])
def test_the_recommended_tensorflow_can_be_imported(doctor, gpu, driver):
    run = doctor(gpu, "--framework", "tensorflow", command="recommend", driver=driver)
    assert '"numpy<2.6"' in run.report["command"]


def test_a_build_that_may_fail_is_undecided(doctor, env):
    add_tensorflow(env)
    assert outcome(doctor("RTX 5090")) == (3, "gpu_too_new")
    assert doctor("RTX 5090", "--strict").returncode == 3
    env.torch()
    assert outcome(doctor("RTX 5090", "--framework", "torch")) == (0, "ok")


@pytest.mark.parametrize(
    "gpu, system, version",
    [
        ("B200", "linux", "1.26.0"),
        ("10.3", "linux", "1.26.0"),
        ("12.1", "linux", "1.26.0"),
        ("RTX 5090", "linux", "1.32.0"),
        ("H100", "linux", "1.32.0"),
        ("H100", "windows", "1.26.0"),
        ("V100", "windows", "1.19.2"),
    ],
)
def test_onnxruntime_has_code_for_the_gpu(gpuready, gpu, system, version):
    what_if = ["--gpu", gpu, "--driver", "580", "--os", system, "--arch", "x86_64"]
    words = ["--framework", "onnxruntime", "--python-version", "3.12", *what_if]
    assert gpuready("recommend", "--json", *words).report["version"] == version
