"""gpuready.exe's doctor under Wine, with a real Windows Python, its venvs, and cmd."""

import json
import shutil
import subprocess

import pytest
from support.environments import Facts, write
from support.windows_trees import AWKWARD_NAMES, WindowsEnvironment, causes, commands, pe
from support.wine import windows_path

DISPLAY = "{4d36e968-e325-11ce-bfc1-08002be10318}"
CONTROL = r"HKLM\System\CurrentControlSet"
CARD = CONTROL + r"\Enum\PCI\VEN_10DE&DEV_2684"
DRIVER = rf"{DISPLAY}\0077"
VALUE_KINDS = {
    "ConfigFlags": "REG_DWORD",
    "HardwareID": "REG_MULTI_SZ",
    "CompatibleIDs": "REG_MULTI_SZ",
}
HARDWARE = ("--driver", "560.94", "--gpu", "8.6")
# Hands cmd the line as it stands, which no argument of Wine's would.
THROUGH_CMD = "import os, subprocess; subprocess.run('cmd /d /s /c \"%s\"' % os.environ['LINE'])"


@pytest.fixture(scope="module")
def python(rig):
    return rig("windows-python") / "python.exe"


def doctor(wine, *options, **run):
    return Facts(wine.gpuready("doctor", "--json", *options, **run).report)


def run_python(wine, python, *arguments, env=None):
    """Under Wine, Python starts only if its standard streams are pipes."""
    pipes = {"input": "", "capture_output": True, "encoding": "utf-8"}
    command = ["wine", python, *arguments]
    return subprocess.run(command, env=wine.environment(env), cwd=wine.drive, timeout=120, **pipes)


def make_venv(wine, python, name):
    """A real venv, whose pip only prints what it was given."""
    assert run_python(wine, python, "-m", "venv", "--without-pip", f"C:\\{name}").returncode == 0
    env = WindowsEnvironment(wine.drive / name, None)
    env.torch()
    write(env.site / "pip/__init__.py")
    write(
        env.site / "pip/__main__.py",
        "import json, sys; print(json.dumps([sys.prefix, *sys.argv[1:]]))",
    )
    return env


def set_values(wine, key, **values):
    for name, value in values.items():
        kind = VALUE_KINDS.get(name, "REG_SZ")
        named = ["/ve"] if name == "default" else ["/v", name]
        assert wine.run("reg", "add", key, *named, "/t", kind, "/d", value, "/f").returncode == 0


@pytest.fixture
def card(wine):
    """card(**values) puts an RTX 4090 into the registry, where Wine keeps its devices."""

    def plug_in(**values):
        ids = {"HardwareID": r"PCI\VEN_10DE&DEV_2684", "CompatibleIDs": r"PCI\CC_0300"}
        set_values(wine, CARD + r"\0", ClassGUID=DISPLAY, Driver=DRIVER, **ids, **values)
        set_values(wine, rf"{CONTROL}\Control\Class\{DRIVER}", DriverVersion="32.0.15.6094")

    yield plug_in
    wine.run("reg", "delete", CARD, "/f")


def test_a_card_from_no_driver_to_ready(wine, card):
    assert causes(doctor(wine)) == [("no_gpu", "error")]
    card(Service="BasicDisplay", DeviceDesc="Microsoft Basic Display Adapter")
    assert causes(doctor(wine)) == [("no_driver", "error")]

    card(Service="nvlddmkm", DeviceDesc="NVIDIA GeForce RTX 4090", ConfigFlags=1)
    facts = doctor(wine)
    assert causes(facts) == [("driver_not_loaded", "error")] and commands(facts) == ["devmgmt.msc"]
    assert facts.raw["nvidia"]["installed_version"]["value"] == "560.94"

    card(ConfigFlags=0)
    assert doctor(wine).report["cause"] == "unknown"
    facts = doctor(wine, env=wine.fakes("nvcuda", "nvml"))
    assert causes(facts) == []
    assert [gpu["vendor"]["value"] for gpu in facts.raw["gpus"]].count("nvidia") == 1
    hidden = doctor(wine, env=wine.fakes("nvcuda", "nvml") | {"Cuda_Visible_Devices": "-1"})
    assert commands(hidden) == ["Remove-Item Env:CUDA_VISIBLE_DEVICES"]


def test_the_copy_judged_is_the_one_that_python_imports(wine, python):
    ask = "import site, sys; print(sys.version.split()[0], site.getusersitepackages())"
    version, user_site = run_python(wine, python, "-c", ask).stdout.strip().split(" ", 1)
    user = WindowsEnvironment(wine.drive, None, user_site[3:].replace("\\", "/"))
    user.torch("2.8.0+cpu")
    make_venv(wine, python, "own env")
    try:
        for folder in (windows_path(python.parent), r"c:\OWN ENV\scripts"):
            facts = doctor(wine, *HARDWARE, env={"WINEPATH": folder})
            found = run_python(
                wine, facts.python["interpreter"], "-c", "import torch; print(torch.__path__[0])"
            )
            assert facts.builds["torch"]["location"].lower() == found.stdout.strip().lower()
            assert facts.python["version"] == version
    finally:
        shutil.rmtree(user.site)


def test_the_launcher_goes_by_the_registry(wine, python):
    key = r"HKCU\Software\Python"
    set_values(wine, key + r"\PythonCore\3.12\InstallPath", default=windows_path(python.parent))
    pe(wine.drive / "launcher/py.exe")
    write(wine.drive / "Microsoft/WindowsApps/python.exe")
    path = {"WINEPATH": r"C:\Microsoft\WindowsApps;C:\launcher"}
    facts = doctor(wine, *HARDWARE, env=path)
    wine.run("reg", "delete", key, "/f")
    assert facts.python["interpreter"] == windows_path(python)
    assert causes(facts) == [("not_installed", "warning")]
    without = doctor(wine, *HARDWARE, "--framework", "torch", env=path)
    assert causes(without) == [("not_installed", "error")]


def under_cmd(wine, *programs, **run):
    line = [word for program in programs for word in (program, "/c")]
    result = wine.run(
        *line, windows_path(wine.build / "gpuready.exe"), "doctor", "--json", *HARDWARE, **run
    )
    return Facts(json.loads(result.stdout))


def test_the_nearest_shell_counts(wine):
    shutil.copy(wine.system / "cmd.exe", wine.drive / "pwsh.exe")
    for programs, shell in (
        (("cmd", r"C:\pwsh.exe"), "powershell"),
        ((r"C:\pwsh.exe", "cmd"), "cmd"),
    ):
        assert under_cmd(wine, *programs).raw["system"]["shell"]["value"] == shell


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_cmd_runs_the_fixes(wine, python, name):
    if "%" in name:
        pytest.skip("unlike Windows' cmd, Wine's expands ^%OS^% and keeps the caret of ^!")
    env = make_venv(wine, python, name)
    active = {"VIRTUAL_ENV": f"C:\\{name}"}
    [line] = commands(under_cmd(wine, "cmd", env=active))
    words = json.loads(run_python(wine, python, "-c", THROUGH_CMD, env={"LINE": line}).stdout)
    assert words[:2] == [f"C:\\{name}", "install"] and words[2] == "torch==2.9.0+cu128"
    assert words[3:] == ["--index-url", "https://download.pytorch.org/whl/cu128"]

    shutil.rmtree(env.site)
    env.onnxruntime(["cublas64_12.dll"])
    pe(env.site / "nvidia/cublas/bin/cublas64_12.dll")
    [line] = commands(under_cmd(wine, "cmd", env=active))
    again = " ".join([windows_path(wine.build / "gpuready.exe"), "doctor --json", *HARDWARE])
    after = run_python(wine, python, "-c", THROUGH_CMD, env=active | {"LINE": f"{line}&{again}"})
    assert causes(Facts(json.loads(after.stdout))) == []
