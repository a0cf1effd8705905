"""What is newer than the tables is undecided, and nothing is downgraded because of it."""

import gzip
import json
from pathlib import Path

import pytest
from support.environments import Environment

ROOT = Path(__file__).resolve().parents[2]
TOO_OLD = f"tables of {json.loads((ROOT / 'data/tables.json').read_text())['date']} are too old"


@pytest.fixture
def env(tmp_path):
    return Environment.venv(tmp_path / "env")


@pytest.fixture
def ask(gpuready):
    def run(command, *more, gpu="A100", driver="580", **how):
        return gpuready(command, "--json", "--gpu", gpu, "--driver", driver, *more, **how)

    return run


def commands(run):
    steps = [step for finding in run.report["findings"] for step in finding["fix"]]
    return " ".join(step["command"] or "" for step in steps)


@pytest.mark.parametrize("framework", ["torch", "jax", "tensorflow", "cupy", "onnxruntime"])
@pytest.mark.parametrize(
    "gpu, python", [("A100", "3.19"), ("A100", "3.19t"), ("gfx1250", "3.12"), ("19.0", "3.12")]
)
def test_no_firm_refusal(ask, framework, gpu, python):
    system = ["--arch", "x86_64", "--python-version", python]
    run = ask("recommend", "--framework", framework, *system, gpu=gpu)
    assert (run.returncode, run.report["version"]) == (3, None)
    assert TOO_OLD in run.stdout


@pytest.mark.parametrize(
    "gpu, more",
    [
        ("gfx803", ["--python-version", "3.12"]),
        ("gfx701", ["--python-version", "3.12"]),
        ("A100", ["--python-version", "3.6"]),
        ("A100", ["--python-version", "3.19", "--framework", "tensorflow", "--os", "windows"]),
    ],
)
def test_what_the_tables_do_know_stays_firm(ask, gpu, more):
    assert ask("recommend", "--arch", "x86_64", *more, gpu=gpu).returncode == 1


@pytest.mark.parametrize("driver", ["535", "580"])
@pytest.mark.parametrize("version", ["2.98.0+cpu", "2.98.0.dev20270301+cpu", "2.98.0+rocm7.2"])
def test_a_newer_release_is_not_downgraded(ask, env, version, driver):
    env.torch(version)
    python = ["--python", env.prefix]
    recommended = ask("recommend", *python, driver=driver)
    assert recommended.returncode == 3 and TOO_OLD in recommended.stdout
    fixed = ask("fix", "--dry-run", *python, driver=driver)
    assert fixed.returncode == 1 and TOO_OLD in fixed.stdout
    assert not fixed.report["fix"]["steps"] and "install" not in commands(fixed)


def test_a_newer_release_is_judged_by_its_files(ask, env):
    env.torch("2.98.0+cu130")
    assert ask("doctor", "--python", env.prefix).returncode == 0
    assert ask("doctor", "--python", env.prefix, gpu="19.0").report["cause"] == "gpu_too_new"


@pytest.mark.parametrize("gpu, driver", [("19.0", "580"), ("12.9", "580"), ("A100", "850")])
def test_a_supposed_gpu_or_driver_that_is_too_new(ask, env, gpu, driver):
    env.torch(kernels="sm_80 sm_120 compute_120")
    run = ask("doctor", "--python", env.prefix, gpu=gpu, driver=driver)
    assert run.returncode == 3 and TOO_OLD in run.stdout


def test_a_recommendation_states_what_it_assumes_of_a_newer_driver(ask):
    assert TOO_OLD in ask("recommend", "--python-version", "3.12", driver="850").stdout


@pytest.mark.parametrize("command", ["doctor", "recommend"])
def test_an_older_table_file_says_so(ask, env, tmp_path, command):
    env.torch()
    old = tmp_path / "old.json"
    old.write_bytes(gzip.decompress((ROOT / "tests/compat/tables-1.json.gz").read_bytes()))
    words = [command, "--python", env.prefix]
    run = ask(*words, gpu="p4d.24xlarge", env={"GPUREADY_TABLES": old})
    [finding] = run.report["findings"]
    assert (run.returncode, finding["code"], finding["severity"]) == (0, "old_tables", "warning")
    assert ask(*words, "--tables", old, "--strict").returncode == 1
    assert not ask(*words, "--tables", ROOT / "data/tables.json").report["findings"]
