"""What gpuready believes about uv's files, checked against uv."""

import re
import subprocess
import sys

import pytest
from support.environments import examine, write
from support.uv_settings import CASES, lay_out


@pytest.mark.parametrize("name", CASES)
def test_uv_takes_the_torch_backend_that_is_expected(rig, tmp_path, name):
    folder, variables, expected = lay_out(tmp_path, name)
    command = [rig("tools") / "bin/uv", "pip", "install", "--offline", "--show-settings", "torch"]
    shown = subprocess.check_output(command, cwd=folder, env=variables, text=True)
    value = re.search(r"torch_backend: (?:None|Some\(\s*(\w+))", shown)[1]
    assert (value and value.lower()) == expected


@pytest.mark.parametrize("variables", [{}, {"UV_PROJECT_ENVIRONMENT": "gpu"}])
@pytest.mark.parametrize("kind", ["--no-package", "--package"])
def test_a_new_project_is_undecided_until_it_is_synced(gpuready, rig, tmp_path, kind, variables):
    def uv(*words, cwd):
        env = {"HOME": str(tmp_path), "UV_OFFLINE": "1", "UV_PYTHON": sys.executable, **variables}
        command = [rig("tools") / "bin/uv", *words]
        return subprocess.check_output(command, cwd=cwd, env=env, text=True).strip()

    uv("init", kind, "--vcs=none", "job", cwd=tmp_path)
    folder = write(tmp_path / "job/models/train.py").parent
    assert examine(gpuready, cwd=folder, env=variables).report["verdict"] == "undecided"
    uv("sync", "--no-install-project", cwd=folder)
    prefix = uv("run", "--no-sync", "python", "-c", "import sys; print(sys.prefix)", cwd=folder)
    assert examine(gpuready, cwd=folder, env=variables).python["prefix"] == prefix
