"""doctor and probe on a running machine whose /sys and /dev are made up, in a mount namespace."""

import json
import subprocess

import pytest
from support.machines import Machine, needs_no_real_gpu, plain_facts

pytestmark = needs_no_real_gpu

UNSHARE = ["unshare", "--map-root-user", "--mount"]
MOUNT = """
root=$1; shift
for name in null zero urandom; do
    touch "$root/dev/$name" && mount --bind "/dev/$name" "$root/dev/$name" || exit 99
done
mkdir -p "$root/sys/devices/system/cpu" &&
    mount --rbind /sys/devices/system/cpu "$root/sys/devices/system/cpu" &&
    mount --rbind "$root/sys" /sys && mount --rbind "$root/dev" /dev || exit 99
exec "$@"
"""
NO_OPENCL = {"OCL_ICD_VENDORS": "/nonexistent"}
SMALL = {"memory_mib": 64, "memory_clock_mhz": 1, "memory_bus_bits": 8}
FULL = ("probe", "--duration", "0.3", "--timeout", "60")
SOUND, SICK = "ue: 0\nce: 12\n", "ue: 7\nce: 0\n"


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path / "root")


@pytest.fixture
def run(build_dir, machine, tmp_path):
    if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("needs leave to make a mount namespace")

    def inside(*arguments, env):
        command = [build_dir / "gpuready", *arguments, "--json"]
        result = subprocess.run(
            [*UNSHARE, "sh", "-c", MOUNT, "sh", machine.root, *command],
            env={"PATH": "/usr/bin:/bin", **{name: str(value) for name, value in env.items()}},
            cwd=tmp_path,
            capture_output=True,
            timeout=120,
        )
        assert result.returncode in (0, 1, 3), result.stderr.decode()
        return json.loads(result.stdout)

    return inside


@pytest.fixture
def hip(fakes, machine):
    """Two AMD GPUs. hip(changes...) is the environment in which HIP has them."""
    machine.with_amd("MI210", "MI210")

    def environment(*changes):
        gpus = [SMALL | {"name": f"model {n}"} | each for n, each in enumerate(changes or [{}, {}])]
        return fakes("hip", "hiprtc", gpus=gpus) | NO_OPENCL

    return environment


@pytest.fixture
def rocm_opencl(gpuready, fakes, pocl, build_dir):
    """The environment for two GPUs of ROCm's OpenCL."""
    layer = build_dir / "fakes/rocm-opencl/librocm-layer.so"
    env = pocl | fakes("rocm-opencl") | {"OPENCL_LAYERS": layer}
    devices = gpuready("list", "--json", "--backend", "opencl", env=env).report["devices"]
    if not any(each["gpu"] for each in devices):
        pytest.skip("this OpenCL loader takes no layers")
    return env


def statuses(report):
    return [each["status"] for each in report["devices"] if each["gpu"]]


def counter(machine, bus, name, content):
    machine.write(f"/sys/devices/pci0000:00/0000:{bus:02x}:00.0/ras/{name}", content)


@pytest.mark.parametrize("command", [("doctor",), ("probe",), FULL])
@pytest.mark.parametrize("name", ["umc_err_count", "aca_umc", "gfx_err_count"])
@pytest.mark.parametrize(
    "content, cause, status",
    [
        (SOUND, "ok", "pass"),
        (SICK, "memory_fault", "fail"),
        ("Query currently inaccessible\n", "unknown", "skipped"),
    ],
)
def test_amds_ras_counters(run, machine, hip, command, name, content, cause, status):
    counter(machine, 1, name, SOUND)
    counter(machine, 2, name, content)
    report = run(*command, env=hip())
    assert report["cause"] == cause, report["findings"]
    assert command == ("doctor",) or statuses(report) == ["pass", status]


@pytest.mark.parametrize("variables", [{}, {"HIP_VISIBLE_DEVICES": "0,1"}])
def test_a_gpu_that_hip_leaves_out(run, hip, variables):
    report = run("probe", env=hip({}, {"unlisted": True}) | variables)
    assert (report["verdict"], report["cause"]) == ("not_ready", "gpu_missing")


def test_a_gpu_that_amdgpu_did_not_start(run, machine, hip):
    machine.pci(machine.next_address(), 0x038000, 0x1002, 0x740F)
    machine.remove("/dev/null")
    findings = run("probe", env=hip())["findings"]
    assert [each["code"] for each in findings] == ["driver_not_loaded"]


@pytest.mark.parametrize("options", [[], ["--backend", "opencl"]])
@pytest.mark.parametrize(
    "variables, expected",
    [
        ({}, ["opencl:0", "opencl:1"]),
        ({"HIP_VISIBLE_DEVICES": "1"}, ["opencl:1"]),
        ({"CUDA_VISIBLE_DEVICES": "0"}, ["opencl:0"]),
        ({"HIP_VISIBLE_DEVICES": "-1"}, []),
    ],
)
def test_opencl_leaves_alone_what_hips_variables_hide(
    run, machine, rocm_opencl, options, variables, expected
):
    machine.with_amd("MI210", "MI210")
    report = run("list", *options, env=rocm_opencl | variables)
    assert [each["id"] for each in report["devices"] if each["gpu"]] == expected


@pytest.mark.parametrize("options", [[], ["--device", "opencl:1"]])
@pytest.mark.parametrize("content, cause", [(SOUND, "ok"), (SICK, "memory_fault"), ("", "unknown")])
def test_counters_count_though_opencl_does_not_say_whose_they_are(
    run, machine, rocm_opencl, options, content, cause
):
    counter(machine.with_amd("MI210", "MI210"), 2, "aca_umc", content)
    assert run("probe", "--timeout", "110", *options, env=rocm_opencl)["cause"] == cause


@pytest.mark.parametrize(
    "numa_node, cache_mib, cause",
    [(1, 95000, "ok"), (None, 95000, "ok"), (1, 0, "out_of_memory")],
    ids=["page cache", "a driver that names no node", "a job"],
)
def test_page_cache_does_not_fill_a_gh200(run, machine, fakes, numa_node, cache_mib, cause):
    half = cache_mib * 512
    lines = f"Node 1 Active(file):  {half} kB\nNode 1 Inactive(file): {half} kB\n"
    machine.write("/sys/devices/system/node/node1/meminfo", lines)
    machine.with_nvidia("580.95.05", "H100")
    gpu = {"name": "NVIDIA GH200 480GB", "capability": "9.0", "numa_node": numa_node}
    gpu |= SMALL | {"memory_mib": 96000, "used_mib": 95800}
    env = fakes("cuda", "nvml", gpus=[gpu]) | NO_OPENCL
    assert run("doctor", env=env)["cause"] == cause
    report = run(*FULL, env=env)
    assert statuses(report) == ["pass" if cause == "ok" else "busy"]
    assert ("tested_bytes" in plain_facts(report)["devices"][0]) == (cause == "ok")
