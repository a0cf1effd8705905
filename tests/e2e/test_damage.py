"""An installed file that cannot be used is never made up for by the tables, and gets a real fix."""

from ctypes.util import find_library

import pytest
from support.environments import Environment, examine, fatbin, library, write


@pytest.fixture
def env(tmp_path):
    return Environment.venv(tmp_path / "env")


@pytest.fixture
def doctor(gpuready, env):
    return lambda **variables: examine(gpuready, env.prefix, env=variables).report


def commands(finding):
    return [step["command"] for step in finding["fix"] if step["command"]]


def spoil(path, how):
    whole = path.read_bytes()
    path.write_bytes({"garbage": b"garbage" * 99, "empty": b"", "cut": whole[:700]}[how])


@pytest.mark.parametrize("how", ["garbage", "empty", "cut"])
def test_a_broken_booster_is_reinstalled(env, doctor, how):
    path = env.booster("xgboost", "3.2.0", kernels=["sm_80"])
    assert doctor()["verdict"] == "ready"
    spoil(path, how)
    finding = doctor()["findings"][0]
    assert finding["code"] == "missing_library" and f"cannot read {path}" in finding["message"]
    [command] = commands(finding)
    assert command.endswith('"xgboost==3.2.0" --force-reinstall --no-deps')


@pytest.mark.parametrize("how", ["garbage", "empty", "cut"])
@pytest.mark.parametrize("name", ["python", "cuda", "global_deps"])
def test_a_broken_torch_is_reinstalled_from_its_index(env, doctor, name, how):
    spoil(library(env.torch("2.14.1+cu130") / f"libtorch_{name}.so"), how)
    finding = doctor()["findings"][0]
    assert finding["code"] == "missing_library" and "cannot be loaded" in finding["message"]
    [command] = commands(finding)
    assert '"torch==2.14.1+cu130" --force-reinstall' in command and command.endswith("/whl/cu130")


def test_a_file_is_lost_only_if_it_was_installed(env, doctor):
    env.torch("2.14.1+cu130")
    assert doctor()["verdict"] == "ready"
    write(env.site / "torch-2.14.1+cu130.dist-info/RECORD", "torch/lib/libtorch_cuda.so,,\n")
    assert "is gone" in doctor()["findings"][0]["message"]
    write(env.site / "torch-2.14.1+cu130.dist-info/INSTALLER", "conda")
    assert doctor()["verdict"] == "ready"


@pytest.mark.parametrize("content", ["", "__version__ = '2.14.1+cu130'\ncuda = '13"])
def test_an_unreadable_version_file_decides_nothing(env, doctor, content):
    env.torch("2.14.1+cu130")
    path = env.site / "torch/version.py"
    write(path, content)
    report = doctor()
    assert report["verdict"] == "undecided" and str(path) in report["findings"][0]["message"]


def test_metadata_without_files_is_not_ready(env, doctor):
    env.distribution("xgboost", "3.2.0", {"xgboost/__init__.py": ""})
    (env.site / "xgboost/__init__.py").unlink()
    assert doctor()["cause"] == "half_installed"


def test_a_bare_description_is_completed_from_the_tables(gpuready, tmp_path):
    write(tmp_path / "env/pyvenv.cfg")
    site = tmp_path / "env/lib/python3.12/site-packages"
    write(site / "torch/version.py", "__version__ = '2.14.1+cu130'\ncuda = '13.0'\n")
    assert examine(gpuready, "env", gpu="6.1").report["cause"] == "gpu_too_old"


def test_a_copy_that_cannot_serve_is_told_why(env, doctor, tmp_path):
    folder = env.torch("2.14.1+cu130")
    library(folder / "libtorch_cuda.so", needs=["libown.so"], runpath="$ORIGIN", imports=["fresh"])
    library(folder / "libown.so", exports=["fresh"])
    other = library(tmp_path / "other/libown.so")
    assert "it lacks fresh" in doctor(LD_LIBRARY_PATH=other.parent)["findings"][0]["message"]


def test_onnx_runtime_must_be_told_to_load_its_wheels(env, doctor):
    info = "package_name = 'onnxruntime-gpu'\n__version__ = '1.26.0'\ncuda_version = '12.8'\n"
    files = {"onnxruntime/__init__.py": "", "onnxruntime/capi/build_and_package_info.py": info}
    env.distribution("onnxruntime-gpu", "1.26.0", files)
    provider = env.site / "onnxruntime/capi/libonnxruntime_providers_cuda.so"
    library(env.site / "nvidia/cudnn/lib/libcudnn.so.7")
    library(provider, needs=["libcudnn.so.7"], sections={".nv_fatbin": fatbin("sm_86")})
    [finding] = doctor()["findings"]
    assert finding["severity"] == "warning" and "preload_dlls()" in finding["message"]


@pytest.mark.skipif(find_library("cudnn") is not None, reason="this machine has a cuDNN")
@pytest.mark.parametrize("name", ["libcudnn.so.9", "libcudnn.so"])
def test_a_provider_that_opens_cudnn_by_name_needs_it(env, doctor, tmp_path, name):
    info = "package_name = 'onnxruntime-gpu'\n__version__ = '1.32.0'\ncuda_version = '13.0'\n"
    env.distribution(
        "onnxruntime-gpu", "1.32.0", {"onnxruntime/capi/build_and_package_info.py": info}
    )
    library(
        env.site / "onnxruntime/capi/libonnxruntime_providers_cuda.so",
        strings=["cuDNN is unavailable for CUDA Execution Provider: "],
        sections={".nv_fatbin": fatbin("sm_86")},
    )
    [finding] = doctor()["findings"]
    assert finding["code"] == "missing_library" and "needs libcudnn.so.9" in finding["message"]
    assert "cudnn" in commands(finding)[0]
    library(tmp_path / "cudnn" / name)
    assert doctor(LD_LIBRARY_PATH=str(tmp_path / "cudnn"))["verdict"] == "ready"


def test_tensorflow_is_shown_the_wheels_that_it_overlooks(env, doctor):
    header = '#define TF_CUDA_VERSION "12.5"\n#define TF_CUDNN_VERSION "7"\n'
    files = {
        "tensorflow/python/platform/build_info.py": "build_info = {'is_cuda_build': True}\n",
        "tensorflow/include/third_party/gpus/cuda/cuda_config.h": header,
    }
    env.distribution("tensorflow", "2.19.0", files)
    library(env.site / "tensorflow/libtensorflow_framework.so.2")
    folder = library(env.site / "nvidia/cudnn/lib/libcudnn.so.7").parent
    report = doctor()
    assert report["cause"] == "missing_library"
    assert commands(report["findings"][0]) == [f"export LD_LIBRARY_PATH={folder}"]
    assert doctor(LD_LIBRARY_PATH=folder)["verdict"] == "ready"


def test_the_framework_is_asked_through_the_python_that_was_examined(gpuready, env, fakes):
    env.torch("2.14.1+cu130")
    write(env.site / "torch/version.py", "")
    run = gpuready("doctor", "--json", "--python", env.prefix, env=fakes("cuda", "nvml"))
    assert commands(run.report["findings"][0])[-1] == "./env/bin/python -m torch.utils.collect_env"
    replayed = gpuready("explain", "-", "--json", input=run.stdout).report
    assert commands(replayed["findings"][0])[-1] == "python -m torch.utils.collect_env"
