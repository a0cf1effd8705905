"""uv's settings are found where uv finds them. rigs/test_projects.py asks uv the same."""

import pytest
from support.environments import Environment, examine, program, values, write
from support.uv_settings import CASES, lay_out


@pytest.mark.parametrize("name", CASES)
def test_the_torch_backend_in_force(gpuready, tmp_path, name):
    folder, variables, expected = lay_out(tmp_path, name)
    env = Environment.venv(tmp_path / "env", uv=True)
    noted = map(values, examine(gpuready, env.prefix, cwd=folder, env=variables).raw["variables"])
    assert {each["name"]: each.get("value") for each in noted}.get("torch-backend") == expected


@pytest.mark.parametrize(
    "file, text, is_obstacle",
    [
        ("uv.toml", '[pip]\ntarget = "x"', True),
        ("uv.toml", 'pip = { prefix = "x" }', True),
        ("../pyproject.toml", 'tool.uv.pip.target = "x"', True),
        ("pyproject.toml", '[pip]\ntarget = "x"', False),
        ("uv.toml", 'cache-dir = """\n[pip]\ntarget = "x"\n"""', False),
    ],
)
def test_a_fix_does_not_install_elsewhere(gpuready, tmp_path, file, text, is_obstacle):
    env = Environment.venv(tmp_path / "env", uv=True)
    env.torch("2.14.1+cpu")
    uv = program(tmp_path / "bin/uv", "#!/bin/sh\n")
    (tmp_path / "job").mkdir()
    write(tmp_path / "job" / file, text)
    words = ["--python", env.prefix, "--driver", "580", "--gpu", "A100", "--dry-run", "--json"]
    fix = gpuready("fix", *words, cwd=tmp_path / "job", env={"PATH": uv.parent}).report["fix"]
    assert fix["state"] == ("by_hand" if is_obstacle else "planned")
    assert ("install somewhere else" in fix["summary"]) == is_obstacle
