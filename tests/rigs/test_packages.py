"""The .deb, the tarball and a build for Arm, each used as its user would, outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0"}
BARE = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}


def output(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def needed_libraries(path):
    names = re.findall(r"NEEDED.*\[(.*)\]", output("readelf", "--dynamic", path))
    return {name for name in names if not name.startswith("ld-linux")}


def assert_diagnosed_and_probed(doctor, probe):
    assert json.loads(doctor)["facts"]
    assert [device["status"] for device in json.loads(probe)["devices"]] == ["pass"]


@pytest.fixture(scope="module")
def packages(rig, tmp_path_factory):
    need("dpkg-shlibdeps")
    build = tmp_path_factory.mktemp("packages")
    env = {**os.environ, "GPUREADY_SOURCES": str(rig("sources"))}
    output("make", "-C", ROOT, "packages", f"BUILD={build}", env=env)
    return build


def test_the_tarball_runs_wherever_it_is_unpacked(packages, tmp_path):
    with tarfile.open(next(packages.glob("gpuready-*.tar.gz"))) as archive:
        archive.extractall(tmp_path)
    prefix = next(tmp_path.iterdir()).rename(tmp_path / "mes outils é")
    command = prefix / "bin/gpuready"
    assert needed_libraries(command) | needed_libraries(prefix / "lib/libgpuready.so.0") <= LIBC
    for name in "libuv", "tomlplusplus":
        assert "Permission is" in (prefix / f"share/doc/gpuready/LICENSE.{name}").read_text()

    doctor = subprocess.run([command, "--json"], stdout=subprocess.PIPE, env=BARE, cwd=tmp_path)
    probe = output(command, "probe", "--backend", "cpu", "--json", env=BARE, cwd=tmp_path)
    assert_diagnosed_and_probed(doctor.stdout, probe)


def test_the_deb_installs_works_and_leaves_nothing_behind(packages, tmp_path):
    """In namespaces of its own, over layers that keep the real /usr, /etc and /var unchanged."""
    if os.geteuid() != 0:
        pytest.skip("installing a .deb needs root")
    deb = next(packages.glob("gpuready_*.deb"))
    assert re.fullmatch(r"libc6 \(>= [\d.]+\)\n", output("dpkg-deb", "--field", deb, "Depends"))
    script = """
        mount -t tmpfs none layers
        for top in usr etc var; do
            mkdir layers/$top layers/$top.work
            mount -t overlay overlay /$top \
                -o lowerdir=/$top,upperdir=$PWD/layers/$top,workdir=$PWD/layers/$top.work
        done
        dpkg --path-include='/usr/share/*' --install "$@"
        gpuready --json >doctor.json || true
        gpuready probe --backend cpu --json >probe.json
        man gpuready >manual.txt
        cmake -S /usr/share/doc/gpuready/examples -B examples && cmake --build examples
        examples/vector cpu >vector.txt
        pkg-config --exists gpuready
        zsh -fc 'autoload compinit; compinit -uD; [[ $_comps[gpuready] == _gpuready ]]'
        if [ -e /usr/lib/gpuready-mpi-mpich.so ]; then
            ip link set lo up
            mpiexec.mpich -n 2 gpuready allreduce --backend cpu -b 8 -e 8 --json >ranks.json
        fi
        dpkg --purge $(for deb; do dpkg-deb --field "$deb" Package; done)
        find layers/usr -name '*gpuready*' >left.txt
    """
    (tmp_path / "layers").mkdir()
    debs = list(packages.glob("*.deb"))
    output("unshare", "-mn", "bash", "-ec", script, "-", *debs, cwd=tmp_path, env=BARE)

    def read(name):
        return (tmp_path / name).read_text()

    assert_diagnosed_and_probed(read("doctor.json"), read("probe.json"))
    assert "gpuready allreduce" in read("manual.txt")
    assert read("vector.txt").startswith("1000 squares")
    assert read("left.txt") == ""
    if any("mpich" in path.name for path in debs):
        assert json.loads(read("ranks.json"))["ranks"] == 2


def test_it_cross_compiles_for_arm_and_runs_there(rig, tmp_path):
    need("aarch64-linux-gnu-g++", "qemu-aarch64")
    options = ["--toolchain", ROOT / "cmake/toolchains/aarch64-linux.cmake", "-DGPUREADY_WERROR=ON"]
    output("cmake", "-S", ROOT, "-B", tmp_path, *options, f"-DGPUREADY_SOURCES={rig('sources')}")
    output("cmake", "--build", tmp_path, "--parallel", os.cpu_count(), "--target", "package")
    assert list(tmp_path.glob("gpuready-*-linux-aarch64.tar.gz"))
    assert "AArch64" in output("readelf", "--file-header", tmp_path / "libgpuready.so")

    def run(*words, **options):
        command = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", tmp_path / "gpuready", *words]
        result = subprocess.run([*command, "--json"], stdout=subprocess.PIPE, env=BARE, **options)
        return json.loads(result.stdout)

    paste = b"AssertionError: Torch not compiled with CUDA enabled\n"
    assert run("explain", "-", input=paste)["cause"] == "cpu_build"
    sizes = ["-b8", "-e64K", "-f64", "-n1"]
    rows = run("allreduce", "--backend=cpu", "-g3", "-dall", "-oall", *sizes)["rows"]
    assert rows and not any(row["wrong"] for row in rows)
