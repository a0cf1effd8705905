"""What an interrupted installer leaves is an error, and comes with its repair."""

import shutil

import pytest
from support.environments import Environment, examine, write


@pytest.fixture
def env(tmp_path):
    env = Environment.venv(tmp_path / ".venv")
    env.torch("2.14.1+cu130")
    return env


@pytest.fixture
def doctor(gpuready, env):
    return lambda *options: examine(gpuready, env.prefix, *options).report


def metadata(env, name="torch"):
    return next(env.site.glob(f"{name}-*.dist-info"))


def repair(report):
    assert (report["verdict"], report["cause"]) == ("not_ready", "half_installed")
    return " ".join(step["command"] or "" for step in report["findings"][0]["fix"])


def test_a_whole_install_is_ready_beside_what_pip_once_set_aside(env, doctor):
    shutil.copytree(metadata(env), env.site / "~orch-2.0.0.dist-info")
    write(env.site / "~orch/version.py")
    assert doctor()["verdict"] == "ready"


def test_a_module_that_is_gone(env, doctor):
    (env.site / "torch/version.py").unlink()
    assert "--force-reinstall" in repair(doctor())


def test_files_that_no_installer_recorded(env, doctor):
    shutil.rmtree(metadata(env))
    assert " install " in repair(doctor())


def test_metadata_without_a_list_of_files_is_overwritten(env, doctor):
    for name in "RECORD", "INSTALLER":
        (metadata(env) / name).unlink()
    assert "--ignore-installed" in repair(doctor())


@pytest.mark.parametrize("options", [[], ["--framework", "torch"]])
def test_a_framework_that_pip_set_aside_and_began_to_replace(env, doctor, options):
    env.booster("xgboost", "3.2.0")
    metadata(env).rename(env.site / "~orch-2.14.1.dist-info")
    (env.site / "torch").rename(env.site / "~orch")
    write(env.site / "torch/__init__.py")
    assert "torch==" in repair(doctor(*options))


def test_a_library_wheel_counts_too(env, doctor):
    env.distribution("triton", "3.5.0", {"triton/runtime.py": "pass"})
    (env.site / "triton/runtime.py").unlink()
    assert '"triton==3.5.0" --force-reinstall' in repair(doctor())


def test_an_image_that_was_slimmed_down_is_whole(env, doctor):
    spare = {"triton/tests/test_a.py": "pass", "triton/include/a.h": "//", "triton/README": "a"}
    env.distribution("triton", "3.5.0", {"triton/runtime.py": "pass", **spare})
    for path in spare:
        (env.site / path).unlink()
    (env.site / "triton/runtime.py").rename(env.site / "triton/runtime.pyc")
    assert doctor()["verdict"] == "ready"
