"""doctor on this machine, with fake drivers answering its workers."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.machines import fake_gpu, needs_no_real_gpu, plain_facts

pytestmark = needs_no_real_gpu


@pytest.fixture
def doctor(gpuready, fakes):
    def run(*options, drivers=("cuda", "nvml"), env=None, **scenario):
        variables = {**fakes(*drivers, **scenario), **(env or {})}
        return gpuready("doctor", "--json", *options, env=variables).report

    return run


def nvidia_gpus(report):
    return [gpu for gpu in plain_facts(report)["gpus"] if gpu["vendor"] == "nvidia"]


def failing(**codes):
    return {"faults": [{"function": name, "return": code} for name, code in codes.items()]}


CAUSES = {
    "healthy": ("ok", {}),
    "a banner on stdout": ("ok", {"faults": [{"print": '{"facts": "WARNING"'}]}),
    "nothing can be read": ("ok", failing(**{"nvmlDeviceGet!(Count|HandleBy*|Pci*|UUID)": 3})),
    "lost": ("gpu_lost", {"gpus": [{}, {"lost": True}, {}]}),
    "needs a reset": ("gpu_lost", failing(nvmlDeviceGetRemappedRows=16)),
    "ECC": ("memory_fault", {"gpus": [{"ecc_uncorrected": 2}]}),
    "failed remap": ("memory_fault", {"gpus": [{"remap_failed": True}]}),
    "crash in CUDA": ("driver_crashed", {"faults": [{"function": "cuInit", "crash": True}]}),
    "crash in NVML": ("driver_crashed", {"faults": [{"function": "nvmlInit", "crash": True}]}),
    "compat": ("compat_unsupported", {"gpus": [fake_gpu("RTX 4090")], **failing(cuInit=804)}),
    "stub": ("stub_library", failing(cuInit=34)),
    "stale uvm": ("uvm_unavailable", failing(cuInit=999)),
    "no fabric manager": ("fabric_manager", {"gpus": [{"fabric_state": 2}], **failing(cuInit=802)}),
    "MIG, empty": ("mig_no_instance", {"gpus": [{"mig": []}]}),
    "MIG": ("ok", {"gpus": [{"mig": [{}, {}]}]}),
    "exclusive, taken": ("gpu_busy", {"gpus": [{"compute_mode": "exclusive", "processes": 1}]}),
    "exclusive, free": ("ok", {"gpus": [{"compute_mode": "exclusive"}]}),
    "prohibited": ("gpu_busy", {"gpus": [{"compute_mode": "prohibited"}]}),
    "full": ("out_of_memory", {"gpus": [{"memory_mib": 16384, "used_mib": 16380}]}),
    "full, but for the driver's reserve": (
        "out_of_memory",
        {"gpus": [{"memory_mib": 16384, "used_mib": 15800, "reserved_mib": 550}]},
    ),
    "exclusive, with only the driver's reserve": (
        "ok",
        {"gpus": [{"compute_mode": "exclusive", "processes": None, "reserved_mib": 550}]},
    ),
}


@pytest.mark.parametrize("case", CAUSES)
def test_cause(doctor, case):
    cause, scenario = CAUSES[case]
    report = doctor(**scenario)
    assert report["cause"] == cause, report["findings"]


@pytest.mark.parametrize(
    "gpu, codes",
    [
        ({"throttle": 0x48}, ["gpu_throttled"]),
        ({"throttle": 0x1 | 0x4 | 0x20}, []),
        ({"link_width": 4}, ["link_degraded"]),
    ],
)
def test_a_slow_gpu_is_pointed_out(doctor, gpu, codes):
    found = [finding["code"] for finding in doctor(gpus=[gpu])["findings"]]
    assert [code for code in found if code in ("gpu_throttled", "link_degraded")] == codes


@pytest.mark.parametrize(
    "suffix, driver, cuda", [("", "580.95.05", "13.0"), ("-470", "470.256.02", "11.4")]
)
def test_every_reading(doctor, suffix, driver, cuda):
    described = {"pci": "0001:3b:00.0", "used_mib": 3, "processes": 2, "throttle": 0x80}
    report = doctor(drivers=("cuda" + suffix, "nvml" + suffix), gpus=[described])
    expected = {
        "driver_version": driver,
        "cuda_version": cuda,
        "nvml_status": 0,
        "nvml_devices": 1,
        "cuda_status": 0,
        "cuda_devices": 1,
        "libcuda_kind": "driver",
    }
    assert expected.items() <= plain_facts(report)["nvidia"].items()
    expected = {
        "name": "NVIDIA A100-SXM4-40GB",
        "architecture": "8.0",
        "integrated": False,
        "uuid": "GPU-fa4e0000-1111-2222-3333-444455556666",
        "pci_address": "0001:3b:00.0",
        "pci_id": "10de:20b0",
        "accessible": True,
        "memory_total": 1 << 30,
        "memory_used": 3 << 20,
        "compute_mode": "default",
        "processes": 2,
        "mig_enabled": False,
        "ecc_errors": 0,
        "remap_pending": False,
        "slowdown": "power brake",
        "max_link_width": 16,
    }
    (gpu,) = nvidia_gpus(report)
    assert expected.items() <= gpu.items()


def held_by(process_id):
    return [{"compute_mode": "exclusive", "processes": 1, "process_id": process_id}]


@pytest.mark.parametrize("name, cause", [("nvidia-cuda-mps-server", "ok"), ("python", "gpu_busy")])
def test_an_mps_server_shares_its_exclusive_gpu(doctor, tmp_path, name, cause):
    program = shutil.copy("/bin/cat", tmp_path / name)
    with subprocess.Popen([program], stdin=subprocess.PIPE) as holder:
        report = doctor(gpus=held_by(holder.pid))
    assert report["cause"] == cause
    assert ("gpu_busy" in [finding["code"] for finding in report["findings"]]) == (cause != "ok")


def test_a_caller_that_holds_its_exclusive_gpu_is_only_warned(doctor):
    report = doctor(gpus=held_by(os.getpid()))
    busy = [each["severity"] for each in report["findings"] if each["code"] == "gpu_busy"]
    assert (report["cause"], busy) == ("ok", ["warning"])


def test_an_unsupported_reading_is_unknown(doctor):
    (gpu,) = nvidia_gpus(doctor(gpus=[fake_gpu("GTX 1080", ecc=False, throttle=None)]))
    assert not {"ecc_errors", "remap_failed", "slowdown", "mig_enabled"} & set(gpu)


def test_cuda_alone_names_the_gpus(doctor):
    report = doctor(drivers=["cuda"], gpus=[fake_gpu("V100")])
    assert plain_facts(report)["nvidia"]["nvml_status"] is None
    (gpu,) = nvidia_gpus(report)
    assert (gpu["architecture"], gpu["memory_total"]) == ("7.0", 1 << 30)
    assert gpu["uuid"] == "GPU-fa4e0000-1111-2222-3333-444455556666"


def test_gpus_keep_nvmls_order_and_count_once(doctor):
    report = doctor(gpus=[{}, {"mig": [{}, {}]}, {}], env={"CUDA_VISIBLE_DEVICES": "2,0"})
    gpus = nvidia_gpus(report)
    assert [gpu["pci_address"] for gpu in gpus] == [f"0000:0{n}:00.0" for n in (1, 2, 3)]
    assert [uuid[:12] for uuid in gpus[1]["mig_instances"].split()] == [
        "MIG-fa4e0101",
        "MIG-fa4e0201",
    ]


def test_a_lost_gpu_hides_no_other(doctor):
    gpus = nvidia_gpus(doctor(gpus=[{}, {"lost": True}, {}]))
    assert [(gpu.get("lost", False), "ecc_errors" in gpu) for gpu in gpus] == [
        (False, True),
        (True, False),
        (False, True),
    ]


@pytest.mark.parametrize("call", ["nvmlDeviceGetHandleByIndex", "nvmlDeviceGetTotalEccErrors"])
def test_a_crash_keeps_what_came_before(doctor, call):
    report = doctor(gpus=4, faults=[{"function": call, "gpu": 2, "crash": True}])
    crash = report["facts"]["nvidia"]["crashed_call"]
    assert crash["value"] == call and "GPU 2" in crash["source"]
    assert plain_facts(report)["nvidia"]["driver_version"] == "580.95.05"
    assert [gpu["architecture"] for gpu in nvidia_gpus(report)] == ["8.0"] * 4


def test_both_drivers_are_asked_at_once_and_left_dead(doctor, tmp_path):
    log = tmp_path / "calls"
    report = doctor("--timeout", 2, log=str(log), faults=[{"function": "*Init", "hang": True}])
    assert plain_facts(report)["nvidia"]["hung_call"] == "cuInit"
    assert "did not finish within 2 s" in report["facts"]["nvidia"]["nvml_status"]["source"]
    workers = {line.split()[0] for line in log.read_text().splitlines()}
    assert len(workers) == 2 and not any(Path("/proc", id).exists() for id in workers)


def test_looking_takes_no_context(doctor, tmp_path):
    doctor(log=str(tmp_path / "calls"))
    calls = {line.split()[1] for line in (tmp_path / "calls").read_text().splitlines()}
    assert "cuInit" in calls
    assert not [call for call in calls if "Ctx" in call or "Set" in call]


def test_a_killed_doctor_leaves_no_worker(build_dir, fakes, tmp_path):
    log = tmp_path / "calls"
    env = fakes("cuda", log=str(log), faults=[{"function": "cuInit", "hang": True}])
    with subprocess.Popen(
        [build_dir / "gpuready", "doctor", "--timeout", "100"], env=env
    ) as parent:
        wait_until(lambda: log.exists() and "cuInit" in log.read_text())
        parent.kill()
    wait_until(lambda: not is_running(log.read_text().split()[0]))


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_running(process):
    try:
        return ") Z " not in Path("/proc", process, "stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_a_library_that_will_not_load_is_unknown(gpuready, tmp_path):
    (tmp_path / "libcuda.so.1").write_text("not a library" * 10)
    report = gpuready("doctor", "--json", env={"LD_LIBRARY_PATH": tmp_path}).report
    status = report["facts"]["nvidia"]["cuda_status"]
    assert status["state"] == "unknown" and "invalid ELF header" in status["source"]


@pytest.fixture
def with_smi(gpuready, tmp_path):
    def run(script, *options, env=None):
        smi = tmp_path / "nvidia-smi"
        smi.write_text(f"#!{shutil.which('sh')}\n{script}\n")
        smi.chmod(0o755)
        variables = {"PATH": f"{tmp_path}:/usr/bin:/bin", **(env or {})}
        return gpuready("doctor", "--json", *options, env=variables).report

    return run


def test_nvidia_smi_stands_in_for_nvml(with_smi):
    row = "00000000:3B:00.0, 0x20B010DE, GPU-1234, 535.104.05, 40960, [N/A], Prohibited, A100, 40GB"
    report = with_smi(f"echo 'WARNING: infoROM is corrupted'; echo '{row}'")
    assert plain_facts(report)["nvidia"]["driver_version"] == "535.104.05"
    expected = {
        "name": "A100, 40GB",
        "pci_address": "0000:3b:00.0",
        "pci_id": "10de:20b0",
        "memory_total": 40 << 30,
        "compute_mode": "prohibited",
    }
    (gpu,) = nvidia_gpus(report)
    assert expected.items() <= gpu.items() and "memory_used" not in gpu


def test_a_reading_that_nvidia_smi_cannot_give_leaves_it_undecided(with_smi, fakes):
    row = "00000000:01:00.0, 0x20B010DE, [N/A], 580.95.05, 1024, {}, Default, A100"
    for reading, verdict in ("[N/A]", "ready"), ("[Unknown Error]", "undecided"):
        assert with_smi(f"echo '{row.format(reading)}'", env=fakes("cuda"))["verdict"] == verdict


def test_nvidia_smi_fails(with_smi):
    assert with_smi("exit 18")["cause"] == "driver_mismatch"
    assert with_smi("sleep 100", "--timeout", 1)["cause"] == "driver_hung"


def test_nvidia_smi_is_left_alone_when_nvml_loads(with_smi, fakes, tmp_path):
    with_smi(f"touch {tmp_path}/ran", env=fakes("cuda", "nvml"))
    assert not (tmp_path / "ran").exists()


PRINT_CAUSE = """
import ctypes, sys
library, report = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
assert library.gpuready_doctor(None, ctypes.byref(report), None) == 0
library.gpuready_report_cause.restype = ctypes.c_char_p
print(library.gpuready_report_cause(report).decode())
"""


@pytest.mark.parametrize(
    "library, command, found",
    [
        ("wheel", "wheel", True),
        ("usr/lib", "usr/bin", True),
        ("usr/lib/x86_64-linux-gnu", "usr/bin", True),
        ("usr/lib", "on-path", True),
        ("usr/lib", "elsewhere", False),
    ],
)
def test_the_shared_library_finds_its_worker(build_dir, fakes, tmp_path, library, command, found):
    if b"san_init" in (build_dir / "libgpuready.so").read_bytes():
        pytest.skip("an interpreter cannot load a sanitised library")
    for folder, name in (library, "libgpuready.so"), (command, "gpuready"):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        shutil.copy(build_dir / name, tmp_path / folder)
    env = {**fakes("cuda", **failing(cuInit=802)), "PATH": str(tmp_path / "on-path")}
    host = [sys.executable, "-c", PRINT_CAUSE, tmp_path / library / "libgpuready.so"]
    cause = subprocess.check_output(host, env=env, cwd=tmp_path, text=True).strip()
    assert (cause == "fabric_manager") == found


ASK_FOR_SUPPORT = """
import ctypes, sys
library, checker = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
check, error = ctypes.create_string_buffer(8192), ctypes.create_string_buffer(8192)
assert library.gpuready_checker_create(None, ctypes.byref(checker), None) == 0
print(library.gpuready_checker_has_support(checker, check, error), error.raw)

report = ctypes.c_void_p()
assert library.gpuready_probe(None, ctypes.byref(report), None) == 0
library.gpuready_report_cause.restype = ctypes.c_char_p
print(library.gpuready_report_cause(report).decode())
"""


@pytest.mark.parametrize("variables", [{}, {"GPUREADY_WORKER": "/nonexistent"}])
def test_the_library_without_its_command_says_so(build_dir, fakes, tmp_path, variables):
    if b"san_init" in (build_dir / "libgpuready.so").read_bytes():
        pytest.skip("an interpreter cannot load a sanitised library")
    library = shutil.copy(build_dir / "libgpuready.so", tmp_path)
    env = fakes("cuda", "nvml", gpus=8) | {"PATH": "/nonexistent"} | variables
    host = [sys.executable, "-c", ASK_FOR_SUPPORT, library]
    support, cause = subprocess.check_output(host, env=env, cwd=tmp_path, text=True).splitlines()
    assert not support.startswith("0 ") and "the worker is missing" in support
    assert cause == "unknown"
