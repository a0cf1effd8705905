"""examples/operators/slurm, started by a real slurmd, on fake GPUs. Each test has its own node."""

import json
import shutil
from pathlib import Path

import pytest
from support.namespaces import wait_for
from support.slurm import cluster

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/operators/slurm"
NODES = 14

# Added to common.sh. Slurm starts a check every second, and a ticket lets one through.
SETTINGS = """
here={folder}/$SLURMD_NODENAME
if [ "${{0##*/}}" = health-check.sh ]; then
    rm "$here/ticket" 2>/dev/null || exit 0
    trap 'touch "$here/checked"' EXIT
fi
PATH={build}:$PATH
log_file=$here/log lock_file=$here/lock metrics_file=$here/gpuready.prom
export SLURM_CONF=$(<{folder}/configuration) LD_LIBRARY_PATH={drivers}
export GPUREADY_FAKE=$(<"$here/scenario")
. "$here/settings"
"""

SMALL = {"memory_mib": 64, "memory_clock_mhz": 1, "memory_bus_bits": 8}  # so never below its peak
BUSY = {**SMALL, "compute_mode": "exclusive", "processes": 1}
FULL = {**SMALL, "used_mib": 64}
CONTAINED_ERROR = {**SMALL, "xids": [94]}  # only a warning


def flipped_bit(gpu):
    return [{"function": "cuMemcpy*", "gpu": gpu, "corrupt": True}]


class Node:
    def __init__(self, slurm, name, folder):
        self.slurm, self.name, self.folder = slurm, name, folder
        folder.mkdir()

    def has(self, gpus=(SMALL,) * 3, faults=(), settings="health_duration=0.5"):
        scenario = {"gpus": gpus, "faults": faults, "log": str(self.folder / "calls")}
        (self.folder / "scenario").write_text(json.dumps(scenario))
        (self.folder / "settings").write_text(settings)

    def read(self, name):
        path = self.folder / name
        return path.read_text() if path.exists() else ""

    def used_gpus(self):
        """Those on which a context was made since the last call."""
        calls = [line.split() for line in self.read("calls").splitlines()]
        (self.folder / "calls").write_text("")
        return {int(call[2]) for call in calls if call[1].startswith("cuDevicePrimaryCtxRetain")}

    def reason(self):
        """Why the node is drained, or None."""
        state, reason = self.slurm.run("sinfo", "-hn", self.name, "-o%T %E").split(" ", 1)
        return reason if state.startswith("drain") else None

    def starts_job(self, gpus):
        """Submits a job that never ends. False if its prolog drains the node."""
        mark = self.folder / "running"
        mark.unlink(missing_ok=True)
        options = ["-w", self.name, "-o/dev/null", *[f"--gres=gpu:{gpus}"] * (gpus > 0)]
        self.slurm.run("sbatch", *options, "--wrap", f"touch {mark}; exec sleep 600")
        wait_for(lambda: mark.exists() or self.reason(), "the prolog")
        return mark.exists()

    def check_health(self, wait=True):
        (self.folder / "checked").unlink(missing_ok=True)
        (self.folder / "ticket").touch()
        if wait:
            self.wait_for_check()

    def wait_for_check(self):
        wait_for((self.folder / "checked").exists, "the health check")


@pytest.fixture(scope="module")
def nodes(tmp_path_factory, build_dir, fakes):
    if not shutil.which("jq"):
        pytest.skip("needs jq")
    folder = tmp_path_factory.mktemp("nodes")
    scripts = shutil.copytree(EXAMPLES, folder / "scripts")
    drivers = fakes("cuda", "nvml")["LD_LIBRARY_PATH"]
    with open(scripts / "common.sh", "a") as common:
        common.write(SETTINGS.format(folder=folder, build=build_dir.resolve(), drivers=drivers))
    hooks = [f"Prolog={scripts}/prolog.sh", f"HealthCheckProgram={scripts}/health-check.sh"]
    with cluster(NODES, 3, [*hooks, "HealthCheckInterval=1"], untyped=[f"n{NODES}"]) as slurm:
        (folder / "configuration").write_text(slurm.env["SLURM_CONF"])
        yield [Node(slurm, name, folder / name) for name in slurm.nodes]


@pytest.fixture
def node(nodes):
    return nodes.pop(0)


def test_the_prolog_tests_only_the_jobs_gpus(node):
    node.has(faults=flipped_bit(2))
    assert node.starts_job(gpus=0) and node.read("calls") == ""
    assert node.starts_job(gpus=1) and node.used_gpus() == {0}
    assert node.starts_job(gpus=1) and node.used_gpus() == {1}
    assert node.read("log") == ""

    assert not node.starts_job(gpus=1)
    assert node.used_gpus() == {2} and node.reason() == "Prolog error"
    assert "GPUs 2: wrong_result: " in node.read("log")


def test_the_prolog_passes_busy_gpus(node):
    node.has([BUSY, FULL, SMALL])
    assert node.starts_job(gpus=3) and node.reason() is None
    assert "not proven, status 1" in node.read("log")


def test_the_prolog_logs_a_warning_and_lets_the_job_run(node):
    node.has([SMALL, SMALL, {**SMALL, "remap_failed": 1}])
    assert node.starts_job(gpus=1) and node.reason() is None
    assert "GPUs 0: warning: memory_fault: " in node.read("log")


def test_a_warning_reaches_the_log_and_the_metrics_and_drains_only_if_strict(node):
    gpus = [{**SMALL, "name": "B"}, {**SMALL, "name": "C"}, CONTAINED_ERROR]
    node.has(gpus)
    node.check_health()
    assert node.reason() is None and "warning: memory_fault: " in node.read("log")
    assert 'gpuready_cause_warnings{cause="memory_fault"} 1' in node.read("gpuready.prom")

    node.has(gpus, settings="health_duration=0.5 probe_options=(--strict)")
    node.check_health()
    assert node.reason().startswith("gpuready: ")


def test_a_busy_gpu_does_not_hide_a_broken_one_from_the_prolog(node):
    node.has([BUSY, SMALL, SMALL], [{"function": "cuLaunchKernel", "gpu": 1, "return": 719}])
    assert not node.starts_job(gpus=2)
    assert "work_failed: cuda:1" in node.read("log")


def test_an_idle_node_gets_the_full_level_and_its_metrics(node):
    node.has([{**SMALL, "name": name} for name in "ABC"])  # not siblings: these share two cores
    node.check_health()
    assert node.reason() is None and node.read("log") == ""
    assert "gpuready_ready 1\n" in node.read("gpuready.prom")
    assert node.read("gpuready.prom").count("gpuready_device_tested_memory_bytes{") == 3


def test_a_fault_drains_the_node_with_its_cause(node):
    node.has([SMALL, {**SMALL, "name": "B"}, {**SMALL, "name": "C"}], flipped_bit(1))
    node.check_health()
    assert node.reason() == "gpuready: wrong_result: cuda:1 (B) gave a wrong answer"
    assert 'gpuready_cause_info{cause="wrong_result"} 1' in node.read("gpuready.prom")

    node.has([SMALL, {"lost": True}, {**SMALL, "name": "C"}])
    node.check_health()
    assert node.reason().startswith("gpuready: gpu_lost: ")


def test_a_gpu_that_slurm_offers_and_the_driver_lacks_drains_the_node(node):
    node.has([SMALL, {**SMALL, "name": "B"}])
    node.check_health()
    assert node.reason().startswith("gpuready: gpu_missing: ")


def test_someone_elses_reason_stays(node):
    node.has(faults=flipped_bit(0))
    node.slurm.run("scontrol", "update", f"NodeName={node.name}", "State=drain", "Reason=new fan")
    node.check_health()
    assert node.reason() == "new fan" and "wrong_result" in node.read("log")


def test_the_health_check_leaves_jobs_gpus_alone(node):
    node.has()
    assert node.starts_job(gpus=2) and node.used_gpus() == {0, 1}
    node.check_health()
    assert node.used_gpus() == {2} and node.reason() is None
    assert "tested_memory" not in node.read("gpuready.prom")

    assert node.starts_job(gpus=1) and node.used_gpus() == {2}
    node.check_health()
    assert node.read("calls") == "" and node.read("log") == ""


def test_no_gpu_is_touched_where_slurm_may_not_say_which_are_held(nodes):
    node = nodes.pop()
    node.has()
    assert node.starts_job(gpus=2) and node.used_gpus() == {0, 1}
    node.check_health()
    assert node.used_gpus() <= {2} and node.read("log") == ""


def test_gpus_in_use_outside_slurm_do_not_drain(node):
    node.has([BUSY, FULL, {**SMALL, "processes": 1}])
    node.check_health()
    assert node.reason() is None
    assert node.read("gpuready.prom").count('status="busy"} 1') == 3


def test_a_hung_gpu_drains_the_node(node):
    hang = [{"function": "cuLaunchKernel", "gpu": 0, "hang": True}]
    gpus = [{**SMALL, "name": name} for name in "ABC"]
    node.has(gpus, hang, "health_duration=0.5 health_timeout=4")
    node.check_health()
    assert node.reason().startswith("gpuready: driver_hung: cuda:0 ")


def test_the_health_check_gives_way_to_a_job(node):
    node.has([SMALL], settings="")
    node.check_health(wait=False)
    wait_for(node.used_gpus, "the load to start")
    assert node.starts_job(gpus=1)
    node.wait_for_check()
    assert node.reason() is None and "gave way to a job" in node.read("log")
