"""The commands that doctor and recommend print keep the installed packages working."""

import pytest
from support.environments import Environment, examine, library, write

BLACKWELL = {"driver": "580.95.05", "gpu": "RTX 5090"}
UP_TO_HOPPER = "sm_50 sm_80 sm_90"


@pytest.fixture
def env(tmp_path):
    return Environment.venv(tmp_path / ".venv")


@pytest.fixture
def advice(gpuready, env):
    """advice(...) is the first finding's commands, and its sentences."""

    def run(*options, **hardware):
        steps = examine(gpuready, env.prefix, *options, **hardware).report["findings"][0]["fix"]
        commands = " ".join(step["command"] for step in steps if step["command"])
        return commands, " ".join(step["text"] for step in steps)

    return run


def extension(env, name, needs, imports=("_ZN3c105ErrorC1Ev",)):
    binary = library(env.prefix / "_C.so", needs=needs, imports=imports).read_bytes()
    env.distribution(name, "2.8.0", {f"{name}/_C.so": binary}, requires=["torch"])


def test_the_installed_release_is_kept_in_another_build(env, advice):
    env.torch("2.7.0+cu126", UP_TO_HOPPER)
    env.distribution("vllm", "0.9.2", requires=["torch==2.7.0"])
    assert '"torch==2.7.0+cu128"' in advice(**BLACKWELL)[0]


def test_a_newer_release_stays_within_what_is_required(env, advice):
    env.torch("2.5.1+cu124", UP_TO_HOPPER)
    env.distribution("trainer", "1.0", requires=["torch>=2,<2.9", 'torch<2.6; os_name == "nt"'])
    commands, sentences = advice(**BLACKWELL)
    assert '"torch==2.8.0' in commands and "trainer 1.0 requires torch>=2,<2.9" in sentences


def test_with_no_build_that_they_accept_there_is_no_command(gpuready, env, advice):
    env.torch("2.5.1+cu124", UP_TO_HOPPER)
    env.distribution("vllm", "0.7.0", requires=["torch==2.5.1"])
    commands, sentences = advice(**BLACKWELL)
    assert not commands and "vllm 0.7.0 requires torch==2.5.1" in sentences
    report = gpuready("recommend", "--json", "--driver", "580", "--gpu", "RTX 5090").report
    assert (report["cause"], report["command"]) == ("package_mismatch", None)


def test_an_extension_holds_torch_to_its_release_whatever_it_declares(env, advice):
    env.torch("2.5.1+cu124", UP_TO_HOPPER)
    extension(env, "flash_attn", ["libtorch_cuda.so"])
    commands, sentences = advice(**BLACKWELL)
    assert not commands and "flash-attn 2.8.0 was compiled against torch==2.5.*" in sentences


def test_an_extension_on_the_stable_interface_holds_only_the_major_cuda(env, advice):
    env.torch("2.5.1+cu124", UP_TO_HOPPER)
    extension(env, "stable", ["libtorch_cpu.so", "libcudart.so.12"], ["aoti_torch_get_dim"])
    assert "+cu12" in advice(**BLACKWELL)[0]


def test_one_frameworks_libraries_do_not_overwrite_anothers(env, advice):
    env.torch("2.14.1+cu130", requires=["nvidia-cudnn-cu13==9.1"])
    env.distribution("nvidia-cudnn-cu13", "9.1")
    env.distribution("onnxruntime", "1.32.0", {"onnxruntime/__init__.py": ""})
    commands, sentences = advice("--framework", "onnxruntime", driver="535", gpu="A100")
    assert not commands and "requires nvidia-cudnn-cu13" in sentences


def test_a_companions_pin_for_another_system_is_no_mismatch(gpuready, env):
    env.torch("2.14.1+cu130")
    needs = ['torch==2.2.2; sys_platform == "darwin"', 'torch==2.14.1; sys_platform == "linux"']
    env.distribution("torchaudio", "2.14.1+cu130", {"torchaudio/__init__.py": ""}, needs)
    assert examine(gpuready, env.prefix).report["verdict"] == "ready"


def test_condas_opencl_loader_needs_a_link_to_the_systems_drivers(gpuready, tmp_path):
    env = Environment.conda(tmp_path / "env")
    library(env.prefix / "lib/libOpenCL.so.1")
    env.booster("lightgbm", "4.6.0", needs=["libOpenCL.so.1"], rpath=str(env.prefix / "lib"))
    report = examine(gpuready, env.prefix).report
    assert report["cause"] == "no_opencl_platform"
    assert report["findings"][0]["fix"][0]["command"].endswith("conda-forge ocl-icd-system")
    write(env.prefix / "etc/OpenCL/vendors/nvidia.icd")
    assert examine(gpuready, env.prefix).report["verdict"] == "ready"
