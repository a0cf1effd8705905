"""--strict: warnings are errors, and what could not be examined stays undecided."""

import pytest
from support.environments import Environment

WHAT_IF = ["--driver", "580", "--gpu", "A100"]
SMALL = {"memory_mib": 64}


@pytest.fixture
def env(tmp_path):
    """A sound torch, beside an XGBoost whose fault is only a warning."""
    env = Environment.venv(tmp_path / "env")
    env.torch()
    env.booster("xgboost", "3.2.0", name="xgboost-cpu")
    return env


def outcome(run):
    severities = [finding["severity"] for finding in run.report["findings"]]
    return run.returncode, run.report["verdict"], run.report["cause"], severities


@pytest.mark.parametrize("command", [["doctor"], ["fix", "--dry-run"]])
def test_a_warning_becomes_the_cause(gpuready, env, command):
    words = [*command, "--json", "--python", env.prefix, *WHAT_IF]
    assert outcome(gpuready(*words)) == (0, "ready", "ok", ["warning"])
    assert outcome(gpuready(*words, "--strict")) == (1, "not_ready", "cpu_build", ["error"])


def test_a_saved_report_can_be_read_strictly(gpuready, env):
    saved = gpuready("doctor", "--json", "--python", env.prefix, *WHAT_IF).stdout
    assert gpuready("explain", "-", input=saved).returncode == 0
    run = gpuready("explain", "-", "--strict", input=saved)
    assert run.returncode == 1 and "Not ready (cpu_build)" in run.stdout


def test_a_doubt_is_no_fault(gpuready, env):
    assert gpuready("explain", "-", "--strict", input="nothing of note").returncode == 3
    words = ["doctor", "--json", "--python", env.prefix, "--gpu", "A100"]
    assert gpuready(*words).returncode == 3
    run = gpuready(*words, "--strict")
    assert outcome(run) == (1, "not_ready", "cpu_build", ["error", "warning"])


@pytest.mark.parametrize(
    "words",
    [
        ["recommend", *WHAT_IF, "--python-version", "3.12"],
        ["probe", "--backend", "cpu"],
        ["allreduce", "--backend", "cpu", "-g2", "-b8", "-e8"],
    ],
)
def test_without_a_warning_nothing_changes(gpuready, words):
    assert gpuready(*words, "--strict").returncode == 0


def test_a_node_with_a_warning_is_not_healthy(cluster, nodes, fakes, tmp_path):
    for host, driver in ("every", "580.95.05"), ("n3", "580.65.06"):
        drivers = fakes("cuda", "nvml", gpus=[SMALL], driver=driver)
        nodes.set(host, OCL_ICD_VENDORS="/nonexistent", **drivers)
    words = ["--hosts", "n[1-3]", "--no-probe", "--json", "--healthy", "good"]
    assert cluster(*words).returncode == 0
    assert "n3" in (tmp_path / "good").read_text().split()
    run = cluster(*words, "--strict")
    assert outcome(run) == (1, "not_ready", "node_differs", ["error"])
    assert [node["status"] for node in run.report["nodes"]] == ["ready", "ready", "not_ready"]
    assert "n3" not in (tmp_path / "good").read_text().split()
