"""gpuready cluster through real ssh and sshd, on nodes with fake GPUs."""

import json
import re
import shutil

import pytest
from support.namespaces import PATH, wait_for
from support.ssh import network
from support.surveys import FLIPPED_BIT, GPUS, HANG, only_here, processes_with, rows

ALL = ["--hosts", "n[1-4]"]
READY = {f"n{i}": "ready ok" for i in range(1, 5)}


@pytest.fixture(scope="module")
def running():
    with network(4, bridged=True) as net:
        yield net


@pytest.fixture
def equip(fakes):
    return lambda node, **scenario: node.set_env(
        fakes("cuda", "nvml", **{"gpus": GPUS, **scenario})
    )


@pytest.fixture
def net(running, equip):
    running.reset()
    for node in running:
        equip(node)
    return running


@pytest.fixture
def survey(net, build_dir, tmp_path):
    def run(*options, shared=True):
        program = build_dir.resolve() / "gpuready"
        start = [program] if shared else only_here(program, tmp_path)
        return net.run(*start, "cluster", *options, check=False)

    return run


def assert_left_clean(node):
    wait_for(lambda: not processes_with(f"TMPDIR={node.tmp}"), "the node's processes to end", 10)
    assert not list(node.tmp.iterdir())


def test_healthy_nodes_pass_and_fold_into_one_line(survey):
    run = survey(*ALL, "--json")
    assert run.returncode == 0 and rows(run) == READY
    for node in json.loads(run.stdout)["nodes"]:
        assert [device["status"] for device in node["devices"] if device["gpu"]] == ["pass"] * 2
    assert "n[1-4]" in survey(*ALL).stdout


def test_users_and_addresses_reach_their_nodes(net, survey, equip):
    equip(net["n2"], faults=FLIPPED_BIT)
    assert rows(survey("--hosts", "root@n1,10.0.0.[2-3],nobody@n4", "--json")) == {
        "root@n1": "ready ok",
        "10.0.0.2": "not_ready wrong_result",
        "10.0.0.3": "ready ok",
        "nobody@n4": "undecided node_unreachable",
    }


def test_dead_and_hung_nodes_cost_only_their_own_rows(net, survey):
    net["n1"].stop()
    net["n2"].freeze()
    net["n3"].on_login("while [ -e .ssh/rc ]; do sleep 0.1; done")
    run = survey(*ALL, "--timeout", 5, "--json")
    assert run.returncode == 1
    assert rows(run) == {
        "n1": "unreachable node_unreachable",
        "n2": "timeout node_unreachable",
        "n3": "timeout node_unreachable",
        "n4": "ready ok",
    }
    assert "Connection refused" in run.stdout


@pytest.mark.parametrize(
    "options, trouble",
    [
        ("-o PubkeyAuthentication=no", "denied"),
        ("-o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=yes", "host_key"),
        ("-o KexAlgorithms=diffie-hellman-group1-sha1", "no_common_cipher"),
        ("-o 'ProxyCommand=ssh -W %h:%p n4'", "no_proxy"),
        ("-o ProxyCommand=absent-program", "no_proxy"),
    ],
)
def test_no_node_is_excluded_for_the_askers_fault(net, survey, options, trouble):
    net["n4"].stop()
    run = survey("--hosts", "n[1-2]", "--ssh", f"ssh {options}", "--json")
    nodes = json.loads(run.stdout)["nodes"]
    assert [(node["status"], node["trouble"]) for node in nodes] == [("undecided", trouble)] * 2
    assert run.returncode == 3


def test_a_hung_gpu_is_named_by_its_own_node(net, survey, equip):
    equip(net["n2"], faults=HANG)
    run = survey(*ALL, "--timeout", 5, "--json")
    assert rows(run) == {**READY, "n2": "not_ready driver_hung"}


def test_banners_change_nothing(net, survey):
    net["n1"].set_banner("Authorised users only.\nOthers: Connection refused\n")
    net["n2"].on_login("""printf 'Welcome {"schema": 1}\\n\\033[2Jno line end'""")
    net["n3"].on_login("echo 'module: not found' >&2")
    assert rows(survey(*ALL, "--json")) == READY
    text = survey(*ALL, "--verbose")
    assert "\033" not in text.stdout + text.stderr


@pytest.mark.parametrize("push", [False, True])
def test_any_login_shell_will_do(net, survey, push):
    for node, shell in zip(net, ["tcsh", "fish", "zsh", "bash"]):
        node.set_shell(shutil.which(shell, path=PATH) or pytest.skip(f"needs {shell}"))
    options = [*ALL, "--json", *["--push"] * push]
    assert rows(survey(*options, shared=not push)) == READY

    odd = '/no such/it\'s "$HOME" `id` !! \\n; *'
    for node in json.loads(survey(*options, "--python", odd, shared=not push).stdout)["nodes"]:
        assert odd in node["detail"]


@pytest.mark.parametrize(
    "settings",
    [
        "RemoteCommand bash -l\nRequestTTY yes\n",
        "LocalForward 127.0.0.1:8888 127.0.0.1:8888\nExitOnForwardFailure yes\n",
        "IgnoreUnknown UseKeychain\nUseKeychain yes\n",
        "LogLevel QUIET\n",
    ],
    ids=lambda settings: settings.split()[0],
)
def test_settings_for_interactive_logins_change_nothing(net, survey, tmp_path, settings):
    (tmp_path / "config").write_text((net.folder / "ssh_config").read_text() + settings)
    net["n1"].stop()
    run = survey(*ALL, "--ssh", f"ssh -F {tmp_path}/config", "--json")
    assert rows(run) == {**READY, "n1": "unreachable node_unreachable"}
    assert json.loads(run.stdout)["nodes"][0]["trouble"] == "refused"


def test_a_differing_driver_stands_out(net, survey, equip):
    equip(net["n3"], driver="580.65.06")
    run = survey(*ALL)
    assert run.returncode == 0
    assert re.search(r"ok +n\[1-2,4\] .* driver 580.95.05", run.stdout)
    assert re.search(r"(?i)warn +n3 .* driver 580.65.06", run.stdout)
    assert "where 3 of 4 nodes have driver 580.95.05" in run.stdout


def test_a_node_that_lacks_a_gpu_is_not_ready(net, survey, equip):
    equip(net["n3"], gpus=GPUS[:1])
    assert rows(survey(*ALL, "--json")) == {**READY, "n3": "not_ready gpu_missing"}


def test_push_brings_the_command_and_leaves_nothing(net, survey):
    without = survey(*ALL, shared=False)
    assert without.returncode == 3 and "--push" in without.stdout
    assert rows(survey(*ALL, "--push", "--json", shared=False)) == READY
    for node in net:
        assert_left_clean(node)


def test_push_leaves_nothing_after_a_timeout(net, survey, equip):
    """The node's whole gpuready is stopped once it is at work, as by a hung file system."""
    calls = net["n2"].folder / "calls"
    equip(net["n2"], faults=HANG, log=str(calls))
    net["n2"].on_login(
        f"(until grep -qs cuLaunchKernel {calls}; do sleep 0.05; done;"
        f" read -r worker _ <<E\n$(grep cuLaunchKernel {calls})\nE\n"
        " kill -STOP $(awk '/^PPid/ {print $2}' /proc/$worker/status)) </dev/null >/dev/null 2>&1 &"
    )
    run = survey("--hosts", "n[1-2]", "--push", "--timeout", 4, "--json", shared=False)
    assert rows(run) == {"n1": "ready ok", "n2": "timeout node_unreachable"}
    assert_left_clean(net["n2"])


@pytest.mark.parametrize(
    ("mpirun", "slots"),
    [("mpirun.openmpi --allow-run-as-root --hostfile", " slots=3"), ("mpiexec.mpich -f", ":3")],
    ids=["openmpi", "mpich"],
)
def test_mpirun_takes_the_healthy_hosts(net, survey, equip, tmp_path, mpirun, slots):
    if not shutil.which(mpirun.split()[0], path=PATH):
        pytest.skip(f"needs {mpirun.split()[0]}; see scripts/setup all")
    net["n1"].stop()
    equip(net["n3"], faults=FLIPPED_BIT)
    (tmp_path / "all").write_text(f"\ufeff# rack 1\r\nn1{slots}\r\nn[2-4]{slots}\r\n")
    assert survey("--hostfile", tmp_path / "all", "--healthy", tmp_path / "good").returncode == 1
    started = net.run(*mpirun.split(), tmp_path / "good", "hostname")
    assert sorted(started.stdout.split()) == ["n2"] * 3 + ["n4"] * 3


def test_a_checker_finds_the_working_gpus_of_all_nodes(net, equip, build_dir, fakes):
    net["n1"].stop()
    equip(net["n2"], faults=FLIPPED_BIT)
    build = build_dir.resolve()
    search = [build / "tests/find_gpus", "ssh", build / "gpuready", "n[1-3],head"]
    found = net.run(*search, env=fakes("cuda", "nvml", gpus=GPUS[:1])).stdout  # head has no sshd
    assert found.splitlines() == ["n1 node_unreachable", "n2 ok 0", "n3 ok 0 1", "head ok 0"]
