"""A GPU that its driver calls sick, missing or unreadable is never ready, and an idle one is never
busy. NVIDIA's GPUs, on the fake drivers."""

import pytest
from support.machines import Machine, needs_no_real_gpu, plain_facts

pytestmark = needs_no_real_gpu

SMALL = {"memory_mib": 64, "memory_clock_mhz": 1, "memory_bus_bits": 8}
FULL = ("probe", "--duration", "0.3", "--timeout", "60")
COMMANDS = {"doctor": ("doctor",), "quick": ("probe",), "full": FULL}
each_command = pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
UNLISTED = {"unlisted": True}


@pytest.fixture
def run(gpuready, fakes):
    def on_fakes(arguments, *gpus, visible=None, **scenario):
        # Their names differ, so that fakes which share this machine are not compared for speed.
        described = [SMALL | {"name": f"model {n}"} | gpu for n, gpu in enumerate(gpus)]
        env = fakes("cuda", "nvml", gpus=described, **scenario)
        env |= {"OCL_ICD_VENDORS": "/nonexistent"}
        env |= {} if visible is None else {"CUDA_VISIBLE_DEVICES": visible}
        return gpuready(*arguments, "--json", env=env)

    return on_fakes


def outcome(result):
    return result.returncode, result.report["cause"]


def statuses(result):
    return [each["status"] for each in result.report["devices"] if each["gpu"]]


def findings(result):
    return [(each["code"], each["severity"]) for each in result.report["findings"]]


def uuid(number):
    return f"GPU-fa4e{number:04}-1111-2222-3333-444455556666"


@each_command
@pytest.mark.parametrize(
    "gpus, visible",
    [
        ([{}, UNLISTED], "0,1"),
        ([UNLISTED, {}], "0,1"),
        ([{}, UNLISTED], f"{uuid(0)},{uuid(1)}"),
        ([UNLISTED, {}], "0"),  # CUDA gives another job's GPU in its place
        ([{}, {}], "0,1,2"),
        ([{}, {}], "0 1"),
        ([{}, UNLISTED], None),
    ],
)
def test_a_gpu_that_was_asked_for_is_missing(run, command, gpus, visible):
    assert outcome(run(command, *gpus, visible=visible)) == (1, "gpu_missing")


@pytest.mark.parametrize("command", [("doctor",), ("probe",)])
@pytest.mark.parametrize("visible", ["0", "1,0", "0,1,", "0,-1,1", uuid(1)])
def test_a_missing_gpu_that_was_not_asked_for_does_not_count(run, command, visible):
    assert outcome(run(command, {}, {}, UNLISTED, visible=visible)) == (0, "ok")


SICK = {
    "reset required": ({"refusals": {"nvmlDeviceGetRemappedRows": 16}}, "gpu_lost"),
    "reset": ({"fields": {"230": 1}}, "gpu_lost"),
    "reboot": ({"fields": {"230": 2}}, "gpu_lost"),
    "drain and reset": ({"fields": {"230": 4}}, "gpu_lost"),
    "ECC": ({"ecc_uncorrected": 1}, "memory_fault"),
    "remap pending": ({"remap_pending": True}, "memory_fault"),
    "retirement pending": ({"capability": "7.0", "retire_pending": True}, "memory_fault"),
    "fabric failed": ({"fabric_state": 3, "fabric_status": 999}, "fabric_manager"),
    "fabric not joined": ({"fabric_state": 2}, "fabric_manager"),
}


@each_command
@pytest.mark.parametrize("case", SICK)
def test_a_gpu_that_its_driver_calls_sick(run, command, case):
    gpu, cause = SICK[case]
    result = run(command, gpu)
    assert (outcome(result), findings(result)) == ((1, cause), [(cause, "error")])


@pytest.mark.parametrize("case", SICK)
def test_only_a_fault_elsewhere_is_excused(run, case):
    gpu, cause = SICK[case]
    own = run(("probe", "--device", "0"), gpu, {})
    assert (outcome(own), statuses(own)) == ((1, cause), ["fail"])
    assert outcome(run(("probe", "--backend", "cuda"), gpu, {})) == (1, cause)
    for other in run(("probe", "--device", "1"), gpu, {}), run(("doctor",), gpu, {}, visible="1"):
        assert (other.returncode, findings(other)) == (0, [(cause, "warning")])


@pytest.mark.parametrize(
    "gpu, cause",
    [
        ({"fields": {"230": [0, 1]}}, "gpu_lost"),
        ({"remap_pending": [False, True]}, "memory_fault"),
        ({"retire_pending": [False, True]}, "memory_fault"),
        ({"fabric_state": 3, "fabric_status": [0, 999]}, "fabric_manager"),
    ],
)
def test_a_fault_that_the_load_brings_on(run, gpu, cause):
    assert outcome(run(("probe",), gpu)) == (0, "ok")
    assert outcome(run(FULL, gpu)) == (1, cause)


def test_draining_peer_traffic_is_a_warning(run):
    assert findings(run(("doctor",), {"fields": {"230": 3}})) == [("link_degraded", "warning")]


@pytest.mark.parametrize(
    "xid, expected",
    [
        *((xid, ("gpu_lost", "error")) for xid in (46, 62, 79, 109, 119, 120, 154, 156, 158)),
        *((xid, ("memory_fault", "error")) for xid in (48, 64, 95, 140)),
        (94, ("memory_fault", "warning")),
        (13, ("work_failed", "warning")),
    ],
)
def test_an_xid_under_load(run, xid, expected):
    result = run(FULL, {"xids": [xid]})
    assert (findings(result), result.returncode) == ([expected], int(expected[1] == "error"))


def test_a_flood_of_mild_xids_hides_no_grave_one(run):
    assert outcome(run(FULL, {"xids": [*[13] * 100, *range(200, 250), 119]})) == (1, "gpu_lost")


READINGS = [
    "nvmlInit",
    "nvmlDeviceGetCount",
    "nvmlDeviceGetHandleByIndex",
    "nvmlDeviceGetTotalEccErrors",
    "nvmlDeviceGetRemappedRows",
    "nvmlDeviceGetRetiredPagesPendingStatus",
    "nvmlDeviceGetFieldValues",
    "nvmlDeviceGetGpuFabricInfo",
    "nvmlDeviceGetCurrentClocksEventReasons",
    "nvmlDeviceGetMemoryInfo*",
]
UNDER_LOAD = ["nvmlDeviceGetPcieReplayCounter", "nvmlDeviceRegisterEvents", "nvmlEventSetWait"]


@pytest.mark.parametrize(
    "command, function",
    [(command, function) for command in COMMANDS for function in READINGS]
    + [("full", function) for function in UNDER_LOAD],
)
def test_a_reading_that_fails_leaves_it_undecided(run, command, function):
    result = run(COMMANDS[command], {}, faults=[{"function": function, "return": 999}])
    assert outcome(result) == (3, "unknown")
    assert f"{function.rstrip('*')} gave 999" in result.report["findings"][0]["message"]


@pytest.mark.parametrize("function", READINGS[3:] + UNDER_LOAD)
def test_a_reading_that_is_not_supported_counts_neither_way(run, function):
    result = run(FULL, {}, faults=[{"function": function, "return": 3}])
    assert (statuses(result), findings(result)) == (["pass"], [])


@pytest.mark.parametrize("gpu", [{"refusals": {"230": 999}}, {"fields": {"230": 9}}])
def test_a_recovery_action_that_cannot_be_read(run, gpu):
    assert statuses(run(("probe",), {}, gpu)) == ["pass", "skipped"]
    assert run(("probe", "--device", "0"), {}, gpu).returncode == 0
    assert outcome(run(("doctor",), {}, gpu)) == (3, "unknown")
    assert outcome(run(("doctor",), {}, gpu, visible="0")) == (0, "ok")


WHOLE_GPU = ["MemoryInfo", "ComputeRunningProcesses", "GraphicsRunningProcesses", "TotalEccErrors"]
IN_A_CONTAINER = {"refusals": {f"nvmlDeviceGet{name}": 4 for name in WHOLE_GPU}}


@pytest.mark.parametrize("sign", [{"processes": 1}, {"memory_mib": 512, "used_mib": 300}])
def test_a_busy_mig_instance_is_spared_though_its_gpu_cannot_be_read(run, sign):
    gpu = IN_A_CONTAINER | {"mig": [sign | {"refusals": {}}, {"refusals": {}}]}
    assert statuses(run(FULL, gpu)) == ["busy", "pass"]
    assert outcome(run(("doctor",), gpu)) == (0, "ok")


def test_a_mig_instance_that_cannot_be_read_gets_no_load(run):
    result = run(FULL, IN_A_CONTAINER | {"mig": [{}]})
    assert result.returncode != 0 and "tested_bytes" not in plain_facts(result.report)["devices"][0]


DESKTOP = [[10, "G", 900], [11, "C+G", 400], [12, "C+G", None]]


@pytest.mark.parametrize(
    "changes, status",
    [
        ({}, "pass"),
        ({"utilization": 95}, "busy"),
        ({"used_mib": 6000}, "busy"),
        ({"process_list": [*DESKTOP, [13, "C", 200]]}, "busy"),
        ({"process_list": [*DESKTOP, [13, "C+G", 1500]]}, "busy"),
    ],
)
def test_an_idle_desktop_gets_the_full_level(run, changes, status):
    desktop = {"memory_mib": 8192, "used_mib": 3000, "utilization": 4, "process_list": DESKTOP}
    assert statuses(run(FULL, desktop | changes)) == [status]


def test_an_exclusive_gpu_that_another_container_may_hold(run):
    held = {"compute_mode": "exclusive", "memory_mib": 4096, "reserved_mib": 400, "used_mib": 900}
    assert outcome(run(("doctor",), held)) == (3, "gpu_busy")
    assert outcome(run(("doctor",), held, {})) == (0, "ok")
    assert findings(run(("doctor",), held | {"used_mib": 1})) == []
    assert findings(run(("probe",), held)) == []


@pytest.mark.parametrize(
    "variables, status", [({}, 1), ({"CUDA_VISIBLE_DEVICES": "0"}, 0), ({"SLURM_JOB_ID": "7"}, 0)]
)
def test_one_of_two_like_gpus_has_no_driver(gpuready, tmp_path, variables, status):
    machine = Machine(tmp_path / "root").with_nvidia("580.95.05", "H100").set(**variables)
    result = gpuready("doctor", "--json", "--root", machine.nvidia_gpu("H100", driver=None).root)
    assert result.returncode == status
    assert ("driver_not_loaded", "error" if status else "warning") in findings(result)
