"""--healthy and --prometheus: no input is overwritten, and what the path leads to is kept."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

PROBE = "probe", "--backend", "cpu", "--prometheus"
METRIC = "gpuready_ready 1\n"
NOBODY = 65534
needs_root = pytest.mark.skipif(os.geteuid(), reason="needs root")


@pytest.fixture
def shell(build_dir, nodes, tmp_path):
    """shell(script) runs it in a folder with all.txt, and with gpuready on its PATH."""
    (tmp_path / "all.txt").write_text("n1\n")

    def run(script, *wrapper):
        env = {"PATH": f"{nodes.bin}:{build_dir}:/usr/sbin:/usr/bin:/bin"}
        words = [*wrapper, "bash", "-ec", script]
        return subprocess.run(words, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    "setup, options",
    [
        (":", "--hostfile all.txt --healthy all.txt"),
        (":", "--hostfile all.txt --prometheus ./all.txt"),
        ("echo n2 >more", "--hostfile all.txt --hostfile more --healthy $PWD/all.txt"),
        ("ln -s all.txt link", "--hostfile all.txt --healthy link"),
        ("ln -s all.txt link", "--hostfile link --healthy all.txt"),
        ("ln all.txt link", "--hostfile all.txt --healthy link"),
        (":", "--hostfile - --healthy all.txt <all.txt"),
        (":", "--hostfile all.txt >>all.txt"),
        (":", "--hosts n1 --tables all.txt --healthy all.txt"),
        ("export GPUREADY_TABLES=all.txt", "--hosts n1 --healthy all.txt"),
        (":", "--hosts n1 --healthy all.txt --prometheus all.txt"),
        (":", "--hosts n1 --healthy all.txt >>all.txt"),
        ("ln -s . here", "--hosts n1 --healthy new --prometheus here/new"),
        ("ln -s new link", "--hosts n1 --healthy new --prometheus link"),
    ],
)
def test_one_file_in_two_roles_is_refused_at_once(shell, nodes, tmp_path, setup, options):
    nodes.set("every", f"touch {tmp_path}/asked; exit 255")
    run = shell(f"{setup}; gpuready cluster {options}")
    assert run.returncode == 2 and "the same file" in run.stderr
    assert (tmp_path / "all.txt").read_text() == "n1\n"
    assert not (tmp_path / "asked").exists() and not (tmp_path / "new").exists()


@pytest.mark.parametrize("exists", [True, False])
def test_a_symbolic_link_is_written_through(gpuready, tmp_path, exists):
    (tmp_path / "far").mkdir()
    (tmp_path / "far/next").symlink_to("real")
    (tmp_path / "link").symlink_to("far/next")
    if exists:
        (tmp_path / "far/real").write_text("old")
    assert gpuready(*PROBE, "link").returncode == 0
    assert (tmp_path / "link").is_symlink() and (tmp_path / "far/next").is_symlink()
    assert METRIC in (tmp_path / "far/real").read_text()


def test_a_hard_link_is_written_through(cluster, tmp_path):
    (tmp_path / "one").write_text("a longer list of old nodes\n")
    os.link(tmp_path / "one", tmp_path / "other")
    assert cluster("--hosts", "n1", "--backend", "cpu", "--healthy", "one").returncode == 0
    assert (tmp_path / "other").read_text() == "n1\n"


def test_mode_and_owner_are_kept_in_one_step(gpuready, tmp_path):
    path = tmp_path / "metrics"
    path.write_text("old")
    path.chmod(0o600)
    if not os.geteuid():
        os.chown(path, NOBODY, NOBODY)
    before = path.stat()
    with path.open() as early_reader:
        assert gpuready(*PROBE, path).returncode == 0
        assert early_reader.read() == "old" and METRIC in path.read_text()
    after = path.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (0o100600, before.st_uid, before.st_gid)


@needs_root
@pytest.mark.parametrize("folder_mode", [0o755, 0o777])
def test_anothers_file_is_written_in_place(build_dir, tmp_path, folder_mode):
    shutil.copy(build_dir / "gpuready", tmp_path)
    path = tmp_path / "metrics"
    path.write_text("old")
    path.chmod(0o666)
    tmp_path.chmod(folder_mode)
    subprocess.run(["./gpuready", *PROBE, "metrics"], cwd=tmp_path, user=NOBODY, env={})
    assert "gpuready_ready" in path.read_text() and path.stat().st_uid == 0
    assert sorted(each.name for each in tmp_path.iterdir()) == ["gpuready", "metrics"]


def test_a_fifo_is_written_to(gpuready, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with ThreadPoolExecutor() as pool:
        run = pool.submit(gpuready, *PROBE, "fifo")
        assert METRIC in (tmp_path / "fifo").read_text() and run.result().returncode == 0
    assert (tmp_path / "fifo").is_fifo()


@pytest.fixture
def own_dev(shell):
    """Like shell, with a /dev of its own, so that no mistake can damage the machine's."""
    if os.geteuid() or shell("true", "unshare", "--mount").returncode:
        pytest.skip("needs root, and leave to make a mount namespace")
    setup = (
        "mkdir dev; mount -t tmpfs none dev; touch dev/null; mount --bind /dev/null dev/null; "
        "ln -s /proc/self/fd dev/fd; ln -s /proc/self/fd/1 dev/stdout; mount --rbind dev /dev; "
    )
    survey = "survey() { gpuready cluster --hosts n1 --backend cpu --exclude-list $*; }; "
    return lambda script: shell(setup + survey + script, "unshare", "--mount")


@pytest.mark.parametrize(
    "script, output",
    [
        ("survey --healthy /dev/stdout; test -L /dev/stdout", "n1\n\n"),
        ("echo old >log; survey --healthy /dev/stdout >>log; cat log", "old\nn1\n\n"),
        ("survey --healthy /dev/stdout >log; cat log", "n1\n\n"),
        ("survey --healthy /dev/fd/7 7>&1 >/dev/null", "n1\n"),
        ("survey --healthy /dev/null --prometheus /dev/null; test -c /dev/null", "\n"),
        ("touch a b; mount --bind a b; survey --healthy b; cat a", "\nn1\n"),
    ],
)
def test_streams_devices_and_mount_points_are_written_to(own_dev, script, output):
    run = own_dev(script)
    assert (run.stdout, run.stderr, run.returncode) == (output, "", 0)


def test_a_full_disk_leaves_the_old_file(own_dev):
    run = own_dev(
        "mkdir d; mount -t tmpfs -o size=4k none d; echo old >d/f; "
        "survey --healthy d/f >/dev/null || cat d/*"
    )
    assert run.stdout == "old\n" and "no space" in run.stderr
