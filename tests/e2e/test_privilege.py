"""Root runs another user's code only when told to, and leaves nothing of its own in their files."""

import os
import subprocess
import sys

import pytest
from support.environments import Environment, program, write

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")

NOBODY = 65534
COMMANDS = [["doctor", "--probe"], ["probe", "--framework", "torch"]]
CPU = ["--backend", "cpu"]


def give_away(folder):
    for path in [folder, *folder.rglob("*")]:
        os.chown(path, NOBODY, NOBODY, follow_symlinks=False)


@pytest.fixture
def ran(tmp_path):
    return tmp_path / "ran"


@pytest.fixture
def make(ran):
    """make(prefix) is an environment with torch, whose interpreter records that it ran."""

    def environment(prefix, kind=Environment.venv, **options):
        env = kind(prefix, **options)
        env.torch("2.14.1+cpu")
        program(env.python.resolve(), f"#!/bin/sh\n: >{ran}\n")
        return env

    return environment


def assert_refused(result, ran, path):
    assert result.returncode == 2 and not ran.exists()
    assert f"{path} belongs to nobody" in result.stderr and "--python" in result.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_anothers_venv_runs_only_if_it_is_named(gpuready, make, ran, tmp_path, command):
    env = make(tmp_path / ".venv")
    give_away(env.prefix)
    assert_refused(gpuready(*command, *CPU), ran, env.prefix)
    gpuready(*command, *CPU, "--python", ".venv")
    assert ran.exists()


def test_roots_own_venv_runs_in_anothers_folder(gpuready, make, ran, tmp_path):
    make(tmp_path / "mounted/.venv")
    os.chown(tmp_path / "mounted", NOBODY, NOBODY)
    gpuready(*COMMANDS[0], *CPU, cwd=tmp_path / "mounted")
    assert ran.exists()


def test_reading_anothers_venv_is_allowed(gpuready, make, ran, tmp_path):
    give_away(make(tmp_path / ".venv").prefix)
    report = gpuready("doctor", "--driver", "580", "--gpu", "A100", "--json").report
    assert report["cause"] == "cpu_build" and not ran.exists()


@pytest.mark.parametrize("way", ["VIRTUAL_ENV", "PATH", "pixi", "shim"])
def test_however_it_was_found(gpuready, make, ran, tmp_path, way):
    env = make(tmp_path / (".pixi/envs/default" if way == "pixi" else "theirs"))
    if way == "shim":
        program(env.python.resolve())  # a shim is followed only to a binary
    give_away(env.prefix)
    program(tmp_path / "pyenv/shims/python", "#!/bin/sh\n")
    (tmp_path / "pyenv/versions").mkdir()
    (tmp_path / "pyenv/versions/theirs").symlink_to(env.prefix)
    write(tmp_path / ".python-version", "theirs")
    variables = {
        "VIRTUAL_ENV": {"VIRTUAL_ENV": env.prefix},
        "PATH": {"PATH": env.prefix / "bin"},
        "shim": {"PATH": tmp_path / "pyenv/shims"},
    }
    assert_refused(gpuready(*COMMANDS[0], *CPU, env=variables.get(way)), ran, env.prefix.name)


@pytest.mark.parametrize("part", ["interpreter", "base", "package", "path file", "link"])
def test_whichever_part_is_theirs(gpuready, make, ran, tmp_path, part):
    other = Environment(tmp_path / "other")
    env = make(tmp_path / ("own" if part == "link" else ".venv"), base=other.prefix)
    theirs = {"interpreter": env.python, "base": other.prefix, "package": env.site / "torch"}
    theirs = (theirs | {"path file": other.site, "link": tmp_path / ".venv"})[part]
    write(env.site / "more.pth", f"{other.site}\n")
    if part == "link":
        theirs.symlink_to("own")
    os.chown(theirs, NOBODY, NOBODY, follow_symlinks=part != "link")
    assert_refused(gpuready(*COMMANDS[0], *CPU), ran, theirs)


def test_anothers_library_is_not_loaded(gpuready, ran, tmp_path):
    library = Environment.venv(tmp_path / ".venv").booster("xgboost", "3.2.0")
    os.chown(library, NOBODY, NOBODY)
    assert_refused(gpuready("probe", "--framework", "xgboost", *CPU), ran, library)


def test_a_named_environment_gains_no_file_of_roots(gpuready, ran, tmp_path):
    prefix = tmp_path / "theirs"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    site = next(prefix.glob("lib/*/site-packages"))
    write(site / "torch/version.py", "__version__ = '2.14.1+cpu'\ncuda = None\nhip = None\n")
    write(site / "torch/__init__.py", f"open({str(ran)!r}, 'w')")
    write(site / "early.py")
    write(site / "early.pth", "import early\n")
    give_away(prefix)
    gpuready(*COMMANDS[1], *CPU, "--python", prefix)
    assert ran.exists()
    assert [path for path in prefix.rglob("*") if path.lstat().st_uid != NOBODY] == []
