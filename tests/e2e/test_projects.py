"""In a project's folder, the verdict is about the project's Python and no other."""

import pytest
from support.environments import Environment, examine, program, write

PACKAGE = '[project]\nname = "job"\nversion = "1"\n'
UV = {"pyproject.toml": PACKAGE, "uv.lock": ""}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project/src").mkdir(parents=True)
    return tmp_path / "project"


@pytest.fixture
def unrelated(tmp_path):
    env = Environment.venv(tmp_path / "unrelated")
    env.torch()
    return env


@pytest.fixture
def doctor(gpuready, project, unrelated):
    """Lays out the files, and runs in the project with a sound, unrelated Python on PATH."""

    def run(files, folder="", **variables):
        for name, text in files.items():
            write(project / name, text)
        variables = {"PATH": unrelated.prefix / "bin", **variables}
        return examine(gpuready, cwd=project / folder, env=variables)

    return run


UNMADE = {
    "uv, locked": (UV, "uv sync"),
    "uv, by its table": ({"pyproject.toml": PACKAGE + "[tool.uv.sources]"}, "uv sync"),
    "uv init": ({"pyproject.toml": PACKAGE, ".python-version": "3.12"}, "uv sync"),
    "uv, locked, and its file is damaged": (UV | {"pyproject.toml": "[proj"}, "uv sync"),
    "uv, with an empty .venv": (UV | {".venv/.gitignore": "*"}, "uv sync"),
    "uv, with no interpreter": (UV | {".venv/pyvenv.cfg": "version = 3.12.1"}, "uv sync"),
    "pixi": ({"pixi.toml": ""}, "pixi install"),
    "pixi, by its table": ({"pyproject.toml": PACKAGE + "[tool.pixi.workspace]"}, "pixi install"),
    "Poetry": ({"pyproject.toml": "[tool.poetry]"}, "poetry install"),
    "Poetry's lock beside uv's table": (
        {"pyproject.toml": PACKAGE + "[tool.uv]", "poetry.lock": ""},
        "poetry install",
    ),
    "PDM": ({"pyproject.toml": PACKAGE, "pdm.lock": ""}, "pdm install"),
    "Pipenv": ({"Pipfile": ""}, "pipenv install"),
    "Hatch": ({"pyproject.toml": PACKAGE + "[tool.hatch.envs.default]"}, "hatch env create"),
    "hatch.toml": ({"hatch.toml": "[envs.default]"}, "hatch env create"),
}


@pytest.mark.parametrize("folder", ["", "src"])
@pytest.mark.parametrize("name", UNMADE)
def test_a_project_without_its_environment_is_undecided(doctor, name, folder):
    files, command = UNMADE[name]
    report = doctor(files, folder).report
    assert report["verdict"] == "undecided"
    assert report["findings"][0]["fix"][0]["command"] == command


@pytest.mark.parametrize("folder", ["", "src"])
@pytest.mark.parametrize(
    "files, prefix",
    [
        (UV, ".venv"),
        ({"pyproject.toml": PACKAGE}, ".venv"),
        ({"pixi.toml": ""}, ".pixi/envs/default"),
        ({"pixi.toml": ""}, ".pixi/envs/cuda"),
        (UV | {"pixi.toml": ""}, ".pixi/envs/default"),
        ({"pyproject.toml": "[tool.poetry]"}, ".venv"),
        ({".pdm-python": "envs/one/bin/python\n"}, "envs/one"),
        ({"Pipfile": ""}, ".venv"),
        ({"pyproject.toml": 'tool.hatch.envs.default.path = "./env/"'}, "env"),
    ],
)
def test_the_projects_environment_is_judged(doctor, project, files, prefix, folder):
    make = Environment.conda if "pixi" in prefix else Environment.venv
    make(project / prefix).torch("2.14.1+cpu")
    facts = doctor(files, folder)
    assert (facts.python["prefix"], facts.report["cause"]) == (str(project / prefix), "cpu_build")


def test_of_several_pixi_environments_the_default_counts(doctor, project):
    for name in "cuda", "test":
        Environment.conda(project / ".pixi/envs" / name)
    assert doctor({"pixi.toml": ""}).report["verdict"] == "undecided"
    default = Environment.conda(project / ".pixi/envs/default")
    assert doctor({}).python["prefix"] == str(default.prefix)


@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_variable_moves_uvs_environment(doctor, project, is_absolute):
    Environment.venv(project / ".venv")
    moved = {"UV_PROJECT_ENVIRONMENT": project / "gpu" if is_absolute else "gpu"}
    for folder in "", "src":
        assert doctor(UV, folder, **moved).report["verdict"] == "undecided"
    Environment.venv(project / "gpu", uv=True)
    for folder in "", "src":
        python = doctor(UV, folder, **moved).python
        assert (python["prefix"], python["installer"]) == (str(project / "gpu"), "uv-project")


def test_a_member_shares_its_workspaces_environment(doctor, project):
    root = Environment.venv(project / ".venv")
    files = {"pyproject.toml": 'tool.uv.workspace.members = ["packages/*"]'}
    files |= {f"{each}/pyproject.toml": PACKAGE + "[tool.uv]" for each in ("packages/a", "src")}
    assert doctor(files, "packages/a").python["prefix"] == str(root.prefix)
    assert doctor(files, "src").report["verdict"] == "undecided"


def test_a_venv_in_a_subfolder_comes_before_the_project(doctor, project):
    Environment.venv(project / ".venv")
    own = Environment.venv(project / "src/.venv")
    assert doctor(UV, "src").python["prefix"] == str(own.prefix)


def test_pipenvs_environment_is_the_one_that_names_the_project(doctor, project, tmp_path):
    for name, owner in ("a", tmp_path), ("b", project):
        env = Environment.venv(tmp_path / ".local/share/virtualenvs" / name)
        write(env.prefix / ".project", str(owner))
    assert doctor({"Pipfile": ""}).python["prefix"] == str(env.prefix)


@pytest.mark.parametrize("damage", ["empty", "dead link", "no interpreter"])
def test_no_other_python_stands_in_for_a_broken_venv(doctor, project, damage):
    if damage == "dead link":
        (project / ".venv").symlink_to("gone")
    else:
        write(project / ".venv" / ("x" if damage == "empty" else "pyvenv.cfg"))
    report = doctor({}).report
    assert report["verdict"] == "undecided"
    assert ".venv holds no Python" in report["findings"][0]["message"]


@pytest.mark.parametrize(
    "files, variables",
    [
        ({"pyproject.toml": "[tool.ruff]\n[tool.uv]"}, {}),
        ({"pyproject.toml": "[proj"}, {}),
        ({"pyproject.toml": PACKAGE + "[tool.hatch.build]\n[tool.hatch.envs.lint]"}, {}),
        ({"pyproject.toml": PACKAGE + "[tool.pdm.build]"}, {}),
        ({"pyproject.toml": PACKAGE + "[tool.uv.pip]"}, {}),
        ({"pyproject.toml": PACKAGE + "[build-system]", ".python-version": "3.12"}, {}),
        ({"pyproject.toml": PACKAGE + 'description = """\n[tool.uv]\n"""'}, {}),
        (UV | {"pyproject.toml": PACKAGE + "[tool.uv]\nmanaged = false"}, {}),
        (UV, {"UV_SYSTEM_PYTHON": "1"}),
        ({"poetry.lock": ""}, {"POETRY_VIRTUALENVS_CREATE": "false"}),
        ({"poetry.lock": "", "poetry.toml": "virtualenvs.create = false"}, {}),
        ({"poetry.lock": "", "../.config/pypoetry/config.toml": "virtualenvs.create = false"}, {}),
        ({"../.pixi/envs/ripgrep/conda-meta/history": ""}, {}),
    ],
)
def test_files_that_claim_no_environment_raise_no_alarm(doctor, files, variables):
    assert doctor(files, **variables).report["verdict"] == "ready"


@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX", "GPUREADY_PYTHON"])
def test_the_users_own_choice_outranks_the_project(doctor, unrelated, variable):
    assert doctor(UV, **{variable: unrelated.prefix}).report["verdict"] == "ready"


def test_condas_base_is_no_choice(doctor, tmp_path):
    base = Environment.conda(tmp_path / "miniconda3")
    variables = {"CONDA_PREFIX": base.prefix, "CONDA_DEFAULT_ENV": "base"}
    assert doctor({}, **variables).python["prefix"] == str(base.prefix)
    assert doctor(UV, **variables).report["verdict"] == "undecided"


@pytest.mark.parametrize("files, start", [(UV, "uv add "), ({"pixi.toml": ""}, "pixi add ")])
def test_a_recommendation_is_for_the_project_from_the_start(gpuready, tmp_path, files, start):
    for name, text in files.items():
        write(tmp_path / name, text)
    report = gpuready("recommend", "--driver", "580", "--gpu", "A100", "--json").report
    assert any(start in (step["command"] or "") for step in report["steps"])


def test_working_gpus_do_not_make_an_unmade_project_ready(gpuready, fakes, tmp_path):
    write(tmp_path / "pixi.toml")
    result = gpuready(
        "doctor",
        "--probe",
        "--json",
        env=fakes(
            "cuda", "nvml", gpus=[{"memory_mib": 256, "memory_clock_mhz": 1, "memory_bus_bits": 8}]
        ),
    )
    assert [device["status"] for device in result.report["devices"] if device["gpu"]] == ["pass"]
    assert result.returncode == 3


@pytest.mark.parametrize(
    "text",
    [
        'tools = { python = ["3.7", "3.12"] }',
        '[env]\npython = "3.11"\n[tools.python]\nversion = "3.12"',
    ],
)
def test_mises_file_is_read_as_toml(gpuready, tmp_path, text):
    Environment(tmp_path / "mise/installs/python/3.11.1")
    env = Environment(tmp_path / "mise/installs/python/3.12.1")
    write(tmp_path / "mise.toml", text)
    shim = program(tmp_path / "mise/shims/python", "#!/bin/sh\n")
    assert examine(gpuready, shim).python["interpreter"] == str(env.python)
