"""cluster: what it makes of nodes' answers. test_cluster_launch.py is about reaching them."""

import json

import pytest
from support.environments import Environment

SMALL = {"memory_mib": 64}
FLIPPED = [{"function": "cuMemcpy*", "gpu": 1, "corrupt": True}]
BUSY = {**SMALL, "compute_mode": "exclusive", "processes": 1}
REFUSED = "echo 'ssh: connect to host '$host' port 22: Connection refused' >&2; exit 255"


@pytest.fixture
def gpus(nodes, fakes):
    """gpus(host, ...) gives a node, or "every" one, fake GPUs."""

    def fit(host, gpus=(SMALL, SMALL), script="", **scenario):
        drivers = fakes("cuda", "nvml", gpus=gpus, **scenario)
        nodes.set(host, script, OCL_ICD_VENDORS="/nonexistent", **drivers)

    fit("every")
    return fit


@pytest.fixture
def mixed(nodes, gpus):
    """Options for a survey with one of each kind of node."""
    gpus("n2", faults=FLIPPED)
    gpus("n3", [SMALL, BUSY])
    nodes.set("n4", "unshared=1")
    nodes.set("n5", REFUSED)
    gpus("n6", [SMALL])
    return ["--hosts", "n[1-7]"]


def outcomes(run):
    return [f"{node['status']} {node['cause']}" for node in run.report["nodes"]]


def test_like_nodes_fold_into_one_line(cluster, gpus):
    gpus("gpu02", [{**SMALL, "uuid": f"GPU-0000000{n}-1111-2222-3333-444455556666"} for n in "12"])
    run = cluster("--hosts", "gpu[01-03]", "--hosts", "login1,gpu01")
    row, _, answer = run.stdout.splitlines()
    assert row.startswith("  ok    gpu[01-03],login1  2 x ") and row.endswith("; 2 passed")
    assert (answer, run.returncode, run.stderr) == ("Ready: 4 of 4 nodes passed.", 0, "")


def test_each_node_gets_its_own_verdict(cluster, mixed):
    run = cluster("--json", *mixed)
    assert outcomes(run) == [
        "ready ok",
        "not_ready wrong_result",
        "not_ready gpu_busy",
        "undecided unknown",
        "unreachable node_unreachable",
        "not_ready gpu_missing",
        "ready ok",
    ]
    devices = [each for each in run.report["nodes"][1]["devices"] if each["gpu"]]
    assert [(each["id"], each["status"]) for each in devices] == [
        ("cuda:0", "pass"),
        ("cuda:1", "fail"),
    ]
    assert (run.report["verdict"], run.report["cause"]) == ("not_ready", "wrong_result")
    assert run.report["findings"][0]["message"].startswith("n2: cuda:1 ") and run.returncode == 1
    assert all(finding["fix"] for finding in run.report["findings"])


def test_busy_and_undecided_nodes_are_neither_healthy_nor_excluded(cluster, mixed, tmp_path):
    run = cluster(*mixed, "--healthy", "good", "--exclude-list", "--prometheus", "metrics")
    assert (run.stdout, (tmp_path / "good").read_text()) == ("n[2,5-6]\n", "n1\nn7\n")
    metrics = (tmp_path / "metrics").read_text()
    assert 'gpuready_node_ready{host="n1"} 1' in metrics
    assert 'gpuready_node_info{host="n5",status="unreachable",cause="node_unreachable"}' in metrics
    assert cluster(*mixed).stdout.splitlines()[-1] == (
        "2 of 7 nodes passed. Busy or undecided, so neither healthy nor excluded: n[3-4]. "
        "Leave out: n[2,5-6]"
    )


def test_healthy_hosts_keep_their_slots(cluster, nodes, gpus, tmp_path):
    nodes.set("n2", REFUSED)
    (tmp_path / "all").write_text("n[1-3] slots=8 # rack 1\nn4:2\nn5\n")
    assert cluster("--hosts", "n6", "--hostfile", "all", "--healthy", "good").returncode == 1
    assert (tmp_path / "good").read_text() == "n6\nn1 slots=8\nn3 slots=8\nn4:2\nn5\n"


def test_a_stale_host_file_does_not_outlive_a_survey(cluster, nodes, tmp_path):
    (tmp_path / "good").write_text("n1\n")
    nodes.set("n1", REFUSED)
    assert cluster("--hosts", "n1", "--healthy", "good").returncode == 1
    assert (tmp_path / "good").read_text() == ""
    run = cluster("--hosts", "n1", "--healthy", "no/folder")
    assert run.returncode == 2 and "no/folder" in run.stderr and "Leave out: n1" in run.stdout


@pytest.mark.parametrize("form", ["--json", "--markdown"])
def test_explain_gives_a_saved_report_the_same_answer(cluster, gpuready, mixed, form):
    saved = cluster(form, *mixed)
    run = gpuready("explain", "--json", "-", input=saved.stdout)
    assert (run.report["cause"], run.returncode) == ("wrong_result", 1)
    assert outcomes(run)[3:6] == [
        "undecided unknown",
        "unreachable node_unreachable",
        "not_ready gpu_missing",
    ]
    if form == "--json":
        assert run.report["nodes"] == saved.report["nodes"]
        said = [[each["message"] for each in one.report["findings"]] for one in (run, saved)]
        assert said[0] == said[1]


@pytest.mark.parametrize(
    "damage", [{"host": "-oProxyCommand=x"}, {"host": "n[1-2]"}, {"status": "not_ready"}, None]
)
def test_a_damaged_saved_report_is_refused(cluster, gpuready, damage):
    report = cluster("--json", "--hosts", "n1", "--backend", "cpu").report
    assert gpuready("explain", "-", input=json.dumps(report)).returncode == 0
    report["nodes"][0].update(damage) if damage else report.pop("nodes")
    run = gpuready("explain", "-", input=json.dumps(report))
    assert run.returncode == 2 and "nodes" in run.stderr


def test_like_faults_are_one_finding(cluster, nodes, gpus):
    for host in "n1", "n3":
        gpus(host, faults=FLIPPED)
    for host in "alpha", "beta":
        nodes.set(host, REFUSED)
    findings = cluster("--json", "--hosts", "n[1-3],alpha,beta").report["findings"]
    assert [each["code"] for each in findings] == ["wrong_result", "node_unreachable"]
    assert findings[0]["message"].startswith("n[1,3]")
    assert findings[1]["message"].startswith("alpha,beta, as on alpha: the connection was refused")


def test_a_samples_fix_is_not_given_for_the_other_nodes(cluster, gpus):
    gpus("n1", [SMALL, {**SMALL, "remap_failed": 1}])
    gpus("n2", [{**SMALL, "remap_failed": 1}, SMALL])
    (finding,) = cluster("--json", "--hosts", "n[1-2]").report["findings"]
    assert finding["message"].startswith("n[1-2], as on n1: cuda:1 ")
    assert finding["fix"][0]["text"] == "On n1:"


@pytest.mark.parametrize(
    "odd, words",
    [
        ({"gpus": [{**SMALL, "name": "Big"}] * 3}, "n2: Big, where 2 of 3 nodes have"),
        ({"driver": "575.51.03"}, "n2: driver 575.51.03, where 2 of 3 nodes have"),
        ({"gpus": [{**SMALL, "name": "Odd"}] * 2}, "n2: Odd, where 2 of 3 nodes have"),
    ],
)
def test_a_node_that_differs_stands_out(cluster, gpus, odd, words):
    gpus("n2", **odd)
    run = cluster("--json", "--hosts", "n[1-3]", "--no-probe")
    (finding,) = run.report["findings"]
    assert (finding["code"], finding["severity"]) == ("node_differs", "warning")
    assert finding["message"].startswith(words) and run.returncode == 0
    strict = cluster("--hosts", "n[1-3]", "--no-probe", "--strict", "--exclude-list")
    assert (strict.stdout, strict.returncode) == ("n2\n", 1)


def test_warnings_reach_the_metrics_and_with_strict_the_lists(cluster, gpus, tmp_path):
    gpus("n2", driver="575.51.03")
    options = "--hosts", "n[1-3]", "--prometheus", "metrics", "--healthy", "good"
    assert cluster(*options).returncode == 0
    assert set((tmp_path / "metrics").read_text().splitlines()) >= {
        "gpuready_ready 1",
        "gpuready_warnings 1",
        'gpuready_cause_warnings{cause="node_differs"} 1',
        'gpuready_node_warnings{cause="node_differs",host="n2"} 1',
    }
    assert cluster(*options, "--strict").returncode == 1
    assert (tmp_path / "good").read_text() == "n1\nn3\n"
    assert 'gpuready_node_ready{host="n2"} 0' in (tmp_path / "metrics").read_text()


@pytest.mark.parametrize("launcher", [[], ["--slurm"]])
@pytest.mark.parametrize("counts", [(7, 8), (8, 7), (8, 7, 8), (7, 7, 8), (6, 7, 8)])
def test_fewer_gpus_is_an_error_with_or_without_a_majority(cluster, gpus, counts, launcher):
    for number, count in enumerate(counts):
        gpus(f"n{number}", [SMALL] * count)
    run = cluster("--json", "--hosts", f"n[0-{len(counts) - 1}]", "--no-probe", *launcher)
    assert outcomes(run) == ["ready ok" if n == 8 else "not_ready gpu_missing" for n in counts]
    assert not run.report["nodes"][counts.index(8)]["findings"] and run.returncode == 1
    assert run.report["findings"][0]["message"].endswith(" 8 GPUs")


@pytest.mark.parametrize("granted, outcome", [(1, "ready ok"), (2, "not_ready gpu_missing")])
def test_inside_a_job_a_node_needs_what_slurm_granted(cluster, nodes, gpus, granted, outcome):
    listing = f"JobId=7\n Nodes=n1 GRES=gpu:2\n Nodes=n2 GRES=gpu:{granted}"
    (nodes.bin / "scontrol").write_text(f"#!/bin/sh\necho '{listing}'\n")
    (nodes.bin / "scontrol").chmod(0o755)
    gpus("n2", [SMALL])
    job = {"SLURM_JOB_ID": 7, "SLURM_JOB_NODELIST": "n[1-2]"}
    assert outcomes(cluster("--json", "--slurm", "--no-probe", env=job)) == ["ready ok", outcome]


@pytest.mark.parametrize(
    "count, outcome",
    [(" slots=1", "ready ok"), (":1", "ready ok"), (" slots=2", "not_ready gpu_missing")],
)
def test_a_host_file_may_say_that_a_node_is_smaller(cluster, gpus, tmp_path, count, outcome):
    gpus("n2", [SMALL])
    (tmp_path / "hosts").write_text(f"n1 slots=2\nn2{count}\n")
    run = cluster("--json", "--no-probe", "--hostfile", "hosts")
    assert outcomes(run) == ["ready ok", outcome]


NEW, OLD, CPU_ONLY = "2.14.1+cu126", "2.13.0+cu126", "2.14.1+cpu"
READY, DIFFERS = "ready ok", "not_ready node_differs"


@pytest.mark.parametrize(
    "builds, expected",
    [
        ([NEW, None], [READY, DIFFERS]),
        ([None, None, NEW], [DIFFERS, DIFFERS, READY]),
        ([None, None], [READY, READY]),
        ([OLD, NEW], ["undecided node_differs", READY]),
        ([CPU_ONLY, CPU_ONLY, NEW], ["not_ready cpu_build"] * 2 + [READY]),
    ],
)
def test_builds_are_compared_with_or_without_a_majority(cluster, gpus, tmp_path, builds, expected):
    for number, build in enumerate(builds):
        env = Environment.venv(tmp_path / f"env{number}")
        if build:
            env.torch(build)
        gpus(f"n{number}", script=f"export GPUREADY_PYTHON={env.prefix}")
    run = cluster("--json", "--hosts", f"n[0-{len(builds) - 1}]", "--no-probe")
    assert outcomes(run) == expected and (run.returncode == 0) == (set(expected) == {READY})
    assert not run.report["nodes"][expected.index(READY)]["findings"]


def test_another_framework_does_not_make_up_for_a_missing_one(cluster, gpus, tmp_path):
    for host in "n1", "n2":
        env = Environment.venv(tmp_path / host)
        env.booster("xgboost", "3.2.0", kernels=["sm_80"])
        if host == "n2":
            env.torch(NEW)
        gpus(host, script=f"export GPUREADY_PYTHON={env.prefix}")
    assert outcomes(cluster("--json", "--hosts", "n[1-2]", "--no-probe")) == [DIFFERS, READY]


def test_another_build_fails_a_node(cluster, gpus, tmp_path):
    for host, version in ("every", "2.14.1+cu126"), ("n3", "2.13.0+cu126"):
        env = Environment.venv(tmp_path / host)
        env.torch(version)
        gpus(host, script=f"export GPUREADY_PYTHON={env.prefix}")
    run = cluster("--json", "--hosts", "n[1-3]", "--no-probe")
    assert outcomes(run) == ["ready ok", "ready ok", "not_ready node_differs"]
    assert "PyTorch 2.13.0+cu126, where 2 of 3" in run.report["findings"][0]["message"]


def test_a_device_that_a_node_lacks_fails_it(cluster, gpus):
    gpus("n2", [SMALL])
    run = cluster("--json", "--hosts", "n[1-2]", "--device", "cuda:1")
    assert outcomes(run) == ["ready ok", "not_ready invalid_device"]


def test_a_node_is_judged_by_its_facts_and_never_above_its_own_word(cluster, nodes, gpuready):
    sound = gpuready("doctor", "--probe", "--json", "--backend", "cpu").report
    broken = json.loads(json.dumps(sound))
    broken["facts"]["devices"][0]["mismatch"] = {"state": "known", "value": "a bit"}
    nodes.answer("n1", sound)
    nodes.answer("n2", broken)
    nodes.answer("n3", sound | {"verdict": "not_ready", "cause": "from_a_later_release"})
    nodes.answer("n4", sound | {"schema": 2})
    assert outcomes(cluster("--json", "--hosts", "n[1-4]")) == [
        "ready ok",
        "not_ready wrong_result",
        "undecided unknown",
        "unreachable node_unreachable",
    ]


def test_what_a_node_says_stays_text(cluster, nodes, gpus, tmp_path):
    gpus("n1", [{**SMALL, "name": "\x1b[2Jname"}])
    nodes.set("n2", r"printf '\033]0;title\007 \377\n' >&2; exit 255")
    env = Environment.venv(tmp_path / "its own folder")
    env.torch("2.14.1+cpu")
    gpus("n3", script=f"export GPUREADY_PYTHON='{env.prefix}'")
    text = cluster("--hosts", "n[1-3]", "--no-probe", "--verbose").stdout
    assert "\x1b" not in text and r"\x1b[2Jname" in text and r"\x1b]0;title\x07 \xff" in text
    report = cluster("--json", "--hosts", "n3", "--no-probe").report
    commands = [step["command"] for step in report["findings"][0]["fix"] if step["command"]]
    assert report["cause"] == "cpu_build" and commands and "own folder" not in str(commands)
