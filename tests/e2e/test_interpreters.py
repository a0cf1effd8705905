"""Which Python is examined, what it sees, and who installs into it."""

import os
import shutil

import pytest
from support.environments import Environment, examine, program, write


def test_each_way_of_naming_a_python_outranks_the_next(gpuready, tmp_path):
    names = ["option", "variable", "active", "conda", ".venv", "path"]
    envs = {name: Environment.venv(tmp_path / name) for name in names}
    variables = {
        "GPUREADY_PYTHON": envs["variable"].python,
        "VIRTUAL_ENV": envs["active"].prefix,
        "CONDA_PREFIX": envs["conda"].prefix,
        "PATH": envs["path"].prefix / "bin",
    }

    def check(name, reason, python=None):
        facts = examine(gpuready, python, env=variables)
        assert facts.python["interpreter"] == str(envs[name].python)
        assert reason in facts.raw["python"]["interpreter"]["source"]

    check("option", "--python", "./option/")
    for name, variable in zip(names[1:4], list(variables)):
        check(name, variable)
        del variables[variable]
    variables["VIRTUAL_ENV"] = tmp_path / "deleted"
    check(".venv", ".venv")
    shutil.rmtree(envs[".venv"].prefix)
    check("path", "PATH; VIRTUAL_ENV names no environment")


@pytest.mark.parametrize("obstacle", [None, "no lock", "open to all", "another's"])
def test_a_uv_project_is_found_from_its_subfolders(gpuready, tmp_path, obstacle):
    project = tmp_path / "project"
    own, on_path = Environment.venv(project / ".venv"), Environment.venv(tmp_path / "path")
    write(project / "pyproject.toml")
    folder = write(project / "src/models/train.py").parent
    if obstacle != "no lock":
        write(project / "uv.lock")
    project.chmod(0o777 if obstacle == "open to all" else 0o755)
    if obstacle == "another's":
        if os.geteuid() != 0:
            pytest.skip("only root can give a folder away")
        os.chown(project, 65534, -1)
    facts = examine(gpuready, cwd=folder, env={"PATH": on_path.prefix / "bin"})
    assert facts.python["interpreter"] == str((on_path if obstacle else own).python)
    assert (facts.python["installer"] == "uv-project") == (not obstacle)


WHAT_IF = ["--driver", "580.95.05", "--gpu", "A100", "--json"]


def test_an_environment_with_a_dead_link_is_not_called_ready(gpuready, tmp_path):
    env = Environment.venv(tmp_path / "env")
    env.torch("2.14.1+cu130", kernels="sm_80")
    assert gpuready("doctor", "--python", env.prefix, *WHAT_IF).report["verdict"] == "ready"
    env.python.resolve().unlink()
    report = gpuready("doctor", "--python", env.prefix, *WHAT_IF).report
    assert report["verdict"] == "undecided"
    assert "environment again" in report["findings"][0]["fix"][0]["text"]


def test_a_new_environment_does_not_replace_the_one_that_is_here(gpuready, tmp_path):
    system = Environment(tmp_path / "usr")
    write(system.prefix / "lib/python3.12/EXTERNALLY-MANAGED")
    for name in [".venv", ".venv-gpu"]:
        steps = gpuready("recommend", "--python", system.python, *WHAT_IF).report["steps"]
        assert steps[0]["command"].endswith(f" -m venv {name}")
        assert steps[1]["command"].startswith(f"./{name}/bin/python ")
        (tmp_path / name).mkdir()


@pytest.mark.parametrize("version, start", [("3.12", "./env/bin/python "), ("3.13", "python ")])
def test_a_build_for_another_python_is_not_aimed_at_this_one(gpuready, tmp_path, version, start):
    env = Environment.venv(tmp_path / "env")
    run = gpuready("recommend", "--python", env.prefix, "--python-version", version, *WHAT_IF)
    assert run.report["command"].startswith(start)


def test_of_two_active_environments_the_one_ahead_on_path_counts(gpuready, tmp_path):
    venv, conda = Environment.venv(tmp_path / "v"), Environment.conda(tmp_path / "c")
    for first, second in (venv, conda), (conda, venv):
        path = f"{first.prefix}/bin:{second.prefix}/bin"
        variables = {"VIRTUAL_ENV": venv.prefix, "CONDA_PREFIX": conda.prefix, "PATH": path}
        assert examine(gpuready, env=variables).python["prefix"] == str(first.prefix)


def test_having_no_python_is_a_fact(gpuready, tmp_path):
    assert examine(gpuready, env={"PATH": tmp_path}).python["interpreter"] is None


@pytest.mark.parametrize("name", ["nowhere/python", "empty", "notes.txt", "/dev/null"])
def test_what_is_no_python_is_refused_by_name(gpuready, tmp_path, name):
    (tmp_path / "empty").mkdir()
    write(tmp_path / "notes.txt", "hello")
    result = gpuready("doctor", "--python", name)
    assert result.returncode == 2 and name in result.stderr


@pytest.mark.parametrize("saved", ["3.11\n", "\ufeff3.11.10 \r\n", "# why\n\n3.9\n3.11.10"])
def test_a_pyenv_shim_leads_to_the_version_in_force(gpuready, tmp_path, saved):
    root = tmp_path / ".pyenv"
    for version in "3.11.9", "3.11.10", "3.12.1":
        Environment(root / "versions" / version, version[:4])
    system = Environment(tmp_path / "system")
    program(root / "shims/python", "#!/bin/sh\nexit 1\n")
    folder = write(tmp_path / "project/src/train.py").parent

    def prefix(**variables):
        variables["PATH"] = f"{root}/shims:{system.prefix}/bin"
        return examine(gpuready, env=variables, cwd=folder).python.get("prefix")

    assert prefix() == str(system.prefix)
    write(root / "version", "3.12.1\n")
    assert prefix() == f"{root}/versions/3.12.1"
    write(tmp_path / "project/.python-version", saved)
    assert prefix() == f"{root}/versions/3.11.10"
    assert prefix(PYENV_VERSION="3.11.9") == f"{root}/versions/3.11.9"
    assert prefix(PYENV_VERSION="3.7") is None


@pytest.mark.parametrize(
    "root, file, text",
    [
        (".asdf", ".tool-versions", "nodejs 20.1.0\npython 3.12.1 # main\n"),
        ("mise", "mise.toml", '[tools]\npython = "3.12"\n'),
    ],
)
def test_other_version_managers(gpuready, tmp_path, root, file, text):
    env = Environment(tmp_path / root / "installs/python/3.12.1")
    write(tmp_path / file, text)
    shim = program(tmp_path / root / "shims/python", "#!/bin/sh\n")
    assert examine(gpuready, shim).python["interpreter"] == str(env.python)


def test_a_wrapper_is_read_and_never_run(gpuready, tmp_path):
    env = Environment.venv(tmp_path / "my env")
    start = f"#!/bin/sh\ntouch {tmp_path}/ran\n"
    plain = program(tmp_path / "a/python", f'{start}exec "$HOME/my env/bin/python" "$@"\n')
    clever = program(tmp_path / "b/python", f'{start}exec "$(pick-python)" "$@"\n')
    assert examine(gpuready, plain).python["prefix"] == str(env.prefix)
    assert "packages_listed" not in examine(gpuready, clever).python
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("line", ["export PYTHONPATH=/x", "CUDA_VISIBLE_DEVICES=", ". /etc/setup"])
def test_a_wrapper_that_changes_what_python_sees_is_undecided(gpuready, tmp_path, line):
    env = Environment.venv(tmp_path / "env")
    env.torch()
    for start, verdict in ("# ", "ready"), ("", "undecided"):
        script = f'#!/bin/sh\n{start}{line}\nexec {env.python} "$@"\n'
        wrapper = program(tmp_path / "a/python", script)
        assert examine(gpuready, wrapper).report["verdict"] == verdict


@pytest.mark.parametrize("make", [Environment.venv, Environment.conda])
def test_a_folder_without_its_interpreter_is_still_read(gpuready, tmp_path, make):
    env = make(tmp_path / "env")
    env.torch("2.4.1+cpu")
    shutil.rmtree(env.prefix / "bin")
    facts = examine(gpuready, env.prefix)
    assert facts.python["version"] == "3.12.1"
    assert facts.builds["torch"]["accelerator"] == "cpu"


def test_the_copy_that_import_would_find_is_the_one_read(gpuready, tmp_path):
    base = Environment(tmp_path / "base")
    venv = Environment.venv(tmp_path / "venv", base=base.prefix, system_site=True)
    sealed = Environment.venv(tmp_path / "sealed", base=base.prefix)
    extra = Environment(tmp_path / "extra")

    def seen(env, **variables):
        facts = examine(gpuready, env.python, env=variables)
        assert len(facts.holders("torch")) <= 1
        return facts.builds.get("torch", {}).get("version")

    base.torch("2.1.0+cpu")
    assert (seen(base), seen(venv), seen(sealed)) == ("2.1.0+cpu", "2.1.0+cpu", None)
    Environment(tmp_path / ".local").torch("2.2.0+cpu")
    assert (seen(base), seen(venv), seen(sealed)) == ("2.2.0+cpu", "2.2.0+cpu", None)
    assert seen(venv, PYTHONNOUSERSITE=1) == "2.1.0+cpu"
    write(venv.site / "torch/__pycache__/left-behind.pyc")
    assert seen(venv) == "2.2.0+cpu"
    venv.torch("2.3.0+cpu")
    extra.torch("2.4.0+cpu")
    assert (seen(venv), seen(venv, PYTHONPATH=extra.site)) == ("2.3.0+cpu", "2.4.0+cpu")


@pytest.mark.parametrize(
    "file, text",
    [
        ("easy-install.pth", "# comment\r\nimport os\r\n{site}\r\n"),
        ("_uv.pth", 'import site; site.addsitedir("/no/\\"such"); site.addsitedir("{site}")'),
        ("__editable___torch_2_4_0_finder.py", "MAPPING = {{'torch': '{site}/torch'}}\n"),
    ],
)
def test_editable_installs(gpuready, tmp_path, file, text):
    env, source = Environment.venv(tmp_path / "env"), Environment(tmp_path / "source")
    source.torch("2.4.0+cpu")
    write(env.site / file, text.format(site=source.site))
    assert examine(gpuready, env.prefix).builds["torch"]["location"] == f"{source.site}/torch"


def test_a_folder_that_code_computes_may_hold_a_framework(gpuready, tmp_path):
    env = Environment.venv(tmp_path / "env")
    write(env.site / "more.pth", "import os, site; site.addsitedir(os.environ['MORE'])")
    what_if = ["--driver", "580", "--gpu", "8.6", "--framework", "torch"]
    assert gpuready("--python", env.prefix, *what_if, "--json").report["verdict"] == "undecided"


def test_debians_python_in_a_captured_tree(gpuready, tmp_path):
    root = tmp_path / "root"
    env = Environment(root / "usr", "3.11", site="local/lib/python3.11/dist-packages")
    env.torch("2.4.1+cpu")
    write(root / "usr/lib/python3/dist-packages/pip/__init__.py")
    write(root / "usr/lib/python3.11/EXTERNALLY-MANAGED")
    facts = examine(gpuready, "/usr/bin/python3", "--root", root)
    assert facts.builds["torch"]["location"] == "/usr/local/lib/python3.11/dist-packages/torch"
    assert (
        facts.python.items() >= {"kind": "system", "system_managed": True, "has_pip": True}.items()
    )


def test_installers(gpuready, tmp_path):
    def python(env):
        return examine(gpuready, env.prefix).python

    assert python(Environment.venv(tmp_path / "pip"))["installer"] == "pip"
    uv = Environment.venv(tmp_path / "project/.venv", uv=True)
    assert (python(uv)["installer"], python(uv)["has_pip"]) == ("uv", False)
    write(tmp_path / "project/uv.lock")
    project = write(tmp_path / "project/pyproject.toml")
    assert (python(uv)["installer"], python(uv)["project"]) == ("uv-project", str(project))
    conda = Environment.conda(tmp_path / "conda", tool="mamba")
    assert (python(conda)["installer"], python(conda)["conda_tool"]) == ("conda", "mamba")


def test_a_free_threaded_python_with_an_edited_configuration(gpuready, tmp_path):
    env = Environment(tmp_path / "env", "3.13t")
    write(env.prefix / "pyvenv.cfg", "\ufeffhome = /opt/none/bin\rVersion=3.13.2 \r\n")
    env.torch("2.9.0+cpu")
    facts = examine(gpuready, env.prefix)
    assert (facts.python["version"], facts.python["free_threaded"]) == ("3.13.2", True)
    assert "torch" in facts.builds
