"""A hostile machine gives the right answer or an error, blames no GPU, and leaves nothing."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support.environments import program, write
from support.starvation import SCENES, Scene, assert_no_leak, first_of_each


@pytest.fixture
def stage(build_dir, tmp_path, fakes):
    return lambda name: Scene(name, build_dir, tmp_path, fakes)


@pytest.fixture(params=SCENES)
def scene(stage, request):
    return stage(request.param)


@pytest.fixture(scope="module")
def tried():
    return set()


def test_each_place_that_asks_the_system_is_refused(scene, tried):
    """rigs/test_starvation.py does the same for each way to each place."""
    requests = first_of_each(scene.requests, lambda each: (each.who, each.place))
    fresh = [each for each in requests if (each.who, each.place) not in tried]
    tried.update((each.who, each.place) for each in fresh)
    assert requests and not list(filter(None, map(scene.refuse, fresh)))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("name", ["probe", "cluster", "fix"])
def test_a_signal_leaves_no_part_of_a_file(stage, name, ending):
    scene = stage(name)
    requests = [each for each in scene.requests if each.who == "main"]
    chosen = requests[:: len(requests) // 3] + [each for each in requests if each.call == "fsync"]
    chosen += first_of_each(requests, lambda each: each.place)[-3:]
    assert not [each for each in chosen if scene.interrupt(each, ending)]


def test_a_bare_machine_changes_no_answer(scene, tmp_path):
    def lose_folder():
        os.chdir(tempfile.mkdtemp(dir=tmp_path))
        os.rmdir(os.getcwd())

    bare = {"HOME": None} if "cluster" in scene.words else {"HOME": None, "PATH": None}
    result = scene.run(**bare, prepare=lambda: (lose_folder(), os.close(0)))
    assert result.returncode == scene.sound.returncode, result.stderr
    result = scene.run(prepare=lambda: os.close(2))
    assert result.returncode == (2 if "fix" in scene.words else scene.sound.returncode)


def test_an_answer_that_was_not_written_is_no_verdict(scene):
    def into_closed_pipe():
        reader, writer = os.pipe()
        os.close(reader)
        os.dup2(writer, 1)

    def onto_full_disk():
        os.dup2(os.open("/dev/full", os.O_WRONLY), 1)

    for prepare in (into_closed_pipe, onto_full_disk, lambda: os.close(1)):
        result = scene.run(prepare=prepare)
        assert result.returncode in (2, -signal.SIGPIPE), result.stderr
        assert result.files.items() <= scene.sound.files.items()


def limit(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


def test_a_file_that_does_not_fit_keeps_its_old_content(stage):
    scene = stage("probe")
    write(scene.words[-1], "old")
    result = scene.run(prepare=limit(resource.RLIMIT_FSIZE, 1))
    assert result.returncode == 2 and "cannot write" in result.stderr
    assert list(result.files.values()) == ["old"]


@pytest.mark.parametrize(
    "end", ["kill -KILL $$", "echo 'socket: Too many open files' >&2", "echo 'fork failed: x' >&2"]
)
def test_a_launcher_that_fails_here_blames_no_node(cluster, nodes, end):
    nodes.set("n1", f"{end}; exit 255")
    assert cluster("--hosts", "n1", "--json").report["nodes"][0]["trouble"] == "not_asked"


@pytest.mark.parametrize("name", ["doctor", "list", "probe", "cluster", "allreduce", "fix"])
def test_few_descriptors_are_nobody_elses_fault(stage, name):
    scene = stage(name)
    for most in (4, 8, 12, 20):
        result = scene.run(prepare=limit(resource.RLIMIT_NOFILE, most))
        assert not scene.objection(result), most


@pytest.mark.skipif(bool(os.getenv("GPUREADY_SANITIZE")), reason="the sanitizers need threads")
@pytest.mark.parametrize(
    "words", ["probe --backend cpu", "list --backend opencl", "allreduce --backend cpu -g2 -b64"]
)
def test_an_unprivileged_user_without_processes_stays_undecided(build_dir, words):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        command = [shutil.copy(build_dir / "gpuready", folder), *words.split()]
        user = {"user": 65534, "group": 65534} if os.getuid() == 0 else {}

        def run(prepare=None):
            options = {"cwd": folder, "env": {}, "capture_output": True, "text": True}
            return subprocess.run(command, preexec_fn=prepare, timeout=120, **options, **user)

        assert "opencl" in words or run().returncode == 0
        result = run(limit(resource.RLIMIT_NPROC, 0))
    assert result.returncode in (2, 3), result.stdout
    assert "temporarily unavailable" in result.stdout + result.stderr


def make_trap(path, kind):
    path.unlink(missing_ok=True)
    os.mkfifo(path) if kind == "fifo" else path.symlink_to(path.name)


@pytest.mark.parametrize("kind", ["fifo", "loop"])
@pytest.mark.parametrize(("name", "tree"), [("shadow", "env"), ("capture", "root")])
def test_a_trap_in_place_of_any_file_holds_nothing_up(stage, tmp_path, name, tree, kind):
    scene = stage(name)
    for path in [each for each in (tmp_path / tree).rglob("*") if each.is_file()]:
        path.rename(tmp_path / "aside")
        make_trap(path, kind)
        result = scene.run()
        assert result.returncode in (0, 1, 2, 3) and "Sanitizer" not in result.stderr, path
        (tmp_path / "aside").replace(path)


@pytest.mark.parametrize("kind", ["fifo", "loop"])
@pytest.mark.parametrize("option", ["--tables", "--root", "--prometheus"])
def test_a_trap_that_an_option_names_is_refused(gpuready, tmp_path, option, kind):
    make_trap(tmp_path / "trap", kind)
    words = ["probe", "--backend", "cpu"] if option == "--prometheus" else ["doctor"]
    result = gpuready(*words, option, "trap")
    assert result.returncode == 2 and "trap" in result.stderr


def test_probes_leak_nothing(build_dir):
    assert_no_leak(build_dir, 10)


@pytest.fixture
def sprung(tmp_path):
    """Fills the working folder with decoys, and gives the file that any of them would make."""
    mark = tmp_path / "sprung"
    source = f'#include <fcntl.h>\n__attribute__((constructor)) void f(void) {{ creat("{mark}", 0600); }}'
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(command, input=source, text=True, check=True)
    for name in ["nvidia-ml.so.1", "OpenCL.so.1", "amdhip64.so.7", "nccl.so.2", "nvrtc.so.13"]:
        shutil.copy(tmp_path / "libcuda.so.1", tmp_path / f"lib{name}")
    for family in ("mpich", "openmpi"):
        shutil.copy(tmp_path / "libcuda.so.1", tmp_path / f"gpuready-mpi-{family}.so")
    for name in ("gpuready", "nvidia-smi", "ssh", "srun", "python", "python3", "uv"):
        program(tmp_path / name, f"#!/bin/sh\n: >{mark}\n")
    for name in ("sitecustomize", "json", "pip"):
        write(tmp_path / f"{name}.py", f"open({str(mark)!r}, 'w')\n")
    return mark


HERE = {"PATH": ":.", "LD_LIBRARY_PATH": "/nowhere:", "PYTHONPATH": ".", "OCL_ICD_VENDORS": "/no"}


def test_no_decoy_is_loaded_or_run(gpuready, sprung):
    for words in ("doctor", "list", "probe", "cluster --hosts n1", "cluster --slurm --hosts n1"):
        gpuready(*words.split(), env=HERE)
    gpuready("allreduce", "--backend", "cpu", "-b64", env=HERE | {"PMI_RANK": 0, "PMI_SIZE": 1})
    assert not sprung.exists()


def test_the_library_refuses_a_decoy(gpuready, fakes, sprung):
    env = fakes("cuda", "nvml")
    env["LD_LIBRARY_PATH"] = ".:" + env["LD_LIBRARY_PATH"]
    assert gpuready("probe", "--backend", "cuda", env=env).returncode == 0
    result = gpuready("allreduce", "--backend", "cuda", "-b64", env=env)
    assert "working folder" in result.stdout + result.stderr and not sprung.exists()


def test_python_imports_no_decoy(gpuready, stage, tmp_path, sprung):
    scene = stage("fix")
    started = tmp_path / "started"
    script = f'#!/bin/sh\necho >>{started}\nexec {sys.executable} "$@"\n'
    program((tmp_path / "env/bin/python").resolve(), script)
    # With no index to ask, a real pip fails at once.
    gpuready(*scene.words, env=HERE | {"PIP_NO_INDEX": 1, "PIP_CONFIG_FILE": os.devnull})
    gpuready("probe", "--backend", "cpu", "--framework", "torch", "--python", "env", env=HERE)
    assert started.read_text() == "\n\n" and not sprung.exists()
