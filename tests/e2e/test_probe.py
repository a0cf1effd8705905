"""list and probe: for real on the CPU and PoCL, and on fake drivers with every kind of fault."""

import json

import pytest

NO_OPENCL = {"OCL_ICD_VENDORS": "/nonexistent"}
# Small, and with a peak that a CPU in a GPU's place can reach.
MODEST = {"memory_mib": 256, "memory_clock_mhz": 1, "memory_bus_bits": 8}


@pytest.fixture
def probe(gpuready, fakes):
    """Probes fake NVIDIA GPUs. `gpus` is their number, or the changes to make to each."""

    def run(gpus, *options, command="probe", env=(), **scenario):
        changes = [{}] * gpus if isinstance(gpus, int) else gpus
        drivers = fakes("cuda", "nvml", gpus=[MODEST | each for each in changes], **scenario)
        return gpuready(command, "--json", *options, env=drivers | NO_OPENCL | dict(env))

    return run


def results(run):
    """Each GPU's status, with its cause unless it passed."""
    gpus = [device for device in run.report["devices"] if device["gpu"]]
    return [
        each["status"] if each["status"] == "pass" else f"{each['status']} {each['cause']}"
        for each in gpus
    ]


def assert_blames(run, expected, number):
    """That GPU alone has the result, and the report's cause names it."""
    found = results(run)
    assert found == [expected if index == number else "pass" for index in range(len(found))]
    assert (run.report["cause"], run.returncode) == (expected.split()[1], 1)
    assert run.report["findings"][0]["message"].startswith(f"cuda:{number} ")
    assert run.report["findings"][0]["fix"]


@pytest.mark.parametrize("level", [[], ["--duration", "1"]])
def test_the_cpu_passes_when_asked_for(gpuready, level):
    run = gpuready("probe", "--json", "--backend", "cpu", *level)
    assert [(each["id"], each["status"]) for each in run.report["devices"]] == [("cpu:0", "pass")]
    assert (run.report["verdict"], run.returncode) == ("ready", 0)
    measured = run.report["facts"]["devices"][0].keys()
    assert ({"tested_bytes", "memory_bandwidth", "compute_rate"} <= measured) == bool(level)


@pytest.mark.parametrize("level", [[], ["--duration", "1", "--timeout", "110"]])
def test_two_pocl_devices_pass_when_asked_for(gpuready, pocl, level):
    run = gpuready(
        "probe", "--json", "--backend", "opencl", *(level or ["--timeout", "110"]), env=pocl
    )
    assert [each["status"] for each in run.report["devices"]] == ["pass", "pass"]
    assert run.returncode == 0


def test_a_cpu_device_is_never_a_gpu_pass(gpuready, fakes, pocl):
    run = gpuready("probe", "--json", env=pocl | fakes("cuda", "nvml", gpus=0))
    assert {each["status"] for each in run.report["devices"]} == {"skipped"}
    assert run.returncode == 1


def test_list_says_why_a_back_end_is_missing(gpuready):
    run = gpuready("list", "--json", "--backend", "opencl", env=NO_OPENCL)
    assert (run.report["cause"], run.report["devices"]) == ("no_opencl_platform", [])
    assert "opencl" in run.report["backends"][0]["problem"].lower()


def test_eight_healthy_gpus_pass(probe):
    listed, probed = probe(8, command="list"), probe(8)
    assert [each["id"] for each in listed.report["devices"]] == [
        *(f"cuda:{n}" for n in range(8)),
        "cpu:0",
    ]
    assert len({each["uuid"] for each in listed.report["devices"] if each["gpu"]}) == 8
    assert (results(probed), probed.returncode, listed.returncode) == (["pass"] * 8, 0, 0)


def test_hip_gpus_are_probed_singly(gpuready, fakes):
    fault = {"function": "hipModuleLaunchKernel", "gpu": 1, "corrupt": True}
    run = gpuready(
        "probe", "--json", "--backend", "hip", env=fakes("hip", "hiprtc", gpus=3, faults=[fault])
    )
    assert results(run) == ["pass", "fail wrong_result", "pass"]


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ({"function": "cuLaunchKernel", "crash": True}, "crash driver_crashed"),
        ({"function": "cuInit", "crash": True}, "crash driver_crashed"),
        ({"function": "cuLaunchKernel", "nth": 3, "corrupt": True}, "fail wrong_result"),
        ({"function": "cuMemcpyDtoH*", "nth": 1, "corrupt": True}, "fail wrong_result"),
        ({"function": "cuLaunchKernel", "return": 214}, "fail memory_fault"),
        ({"function": "cuLaunchKernel", "return": 719}, "fail work_failed"),
        ({"function": "cuInit", "return": 999}, "fail work_failed"),
        ({"function": "cuDevicePrimaryCtxRetain", "return": 46}, "fail work_failed"),
    ],
)
def test_one_bad_gpu_in_the_middle_of_eight(probe, fault, expected):
    assert_blames(probe(8, faults=[{"gpu": 3, **fault}]), expected, 3)


@pytest.mark.parametrize("function", ["cuLaunchKernel", "cuInit"])
def test_a_hang_costs_only_its_own_gpu(probe, function):
    run = probe(3, "--timeout", "8", faults=[{"function": function, "gpu": 1, "hang": True}])
    assert_blames(run, "timeout driver_hung", 1)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"compute_mode": "exclusive", "processes": 1}, "busy gpu_busy"),
        ({"compute_mode": "prohibited"}, "busy gpu_busy"),
        ({"used_mib": 256}, "busy out_of_memory"),
        ({"ecc_uncorrected": 2}, "fail memory_fault"),
        ({"remap_failed": True}, "fail memory_fault"),
    ],
)
def test_a_gpus_state_at_the_quick_level(probe, changes, expected):
    assert_blames(probe([{}, changes]), expected, 1)


def test_an_idle_gpu_in_exclusive_mode_passes(probe):
    assert results(probe([{"compute_mode": "exclusive"}])) == ["pass"]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"ecc_uncorrected": [0, 3]}, "fail memory_fault"),
        ({"throttle": [0, 0x48]}, "fail gpu_throttled"),
        ({"link_replays": [0, 500]}, "fail link_degraded"),
        ({"xids": [79]}, "fail gpu_lost"),
        ({"processes": 1}, "busy gpu_busy"),
    ],
)
def test_counters_at_the_full_level(probe, changes, expected):
    # Another name, so that two fakes that share this machine's cores are not compared for speed.
    assert_blames(probe([{"name": "other"}, changes], "--duration", "1"), expected, 1)


def test_readings_that_are_normal_or_unsupported_raise_no_alarm(probe):
    run = probe(
        [{"throttle": 0x4, "ecc_uncorrected": None, "temperature": None}], "--duration", "1"
    )
    assert (results(run), run.report["findings"]) == (["pass"], [])
    assert "ecc_errors" not in run.report["facts"]["devices"][0]


@pytest.mark.parametrize("level", [[], ["--duration", "1"]])
def test_a_change_of_clocks_is_no_slowdown(probe, level):
    # Each process sees these in turn: doctor's look has the first, and the load the third.
    assert probe([{"throttle": [0x8, 0, 0x8, 0]}], *level).report["findings"] == []
    lasting = probe([{"throttle": 0x8}]).report["findings"]
    assert [each["code"] for each in lasting] == ["gpu_throttled"]


@pytest.mark.parametrize(("others", "severity"), [([], "note"), ([{}], "warning")])
def test_a_narrow_link_is_a_warning_only_beside_a_wider_one(probe, others, severity):
    findings = probe([{"link_width": 8}, *others], "--duration", "1").report["findings"]
    assert [each["severity"] for each in findings if " PCIe lanes" in each["message"]] == [severity]


@pytest.mark.parametrize(("minutes", "verdict"), [(0.75, "not_ready"), (60, "ready")])
def test_replays_are_weighed_against_the_time(gpuready, probe, minutes, verdict):
    report = probe(1).report
    for name, value in {"link_replays": 500, "milliseconds": int(minutes * 60000)}.items():
        report["facts"]["devices"][0][name] = {"state": "known", "value": value, "source": "test"}
    assert gpuready("explain", "--json", "-", input=json.dumps(report)).report["verdict"] == verdict


@pytest.mark.parametrize(
    "scenario",
    [
        {"gpus": [{"capability": "3.7"}]},
        {"gpus": 1, "faults": [{"function": "cuModuleLoad*", "return": 221}]},
    ],
)
def test_a_gpu_for_which_nothing_compiles_is_not_blamed(probe, scenario):
    run = probe(**scenario)
    assert (results(run), run.report["verdict"]) == (["skipped unknown"], "undecided")


def test_hips_memory_clock_gives_no_peak(gpuready, fakes, probe):
    run = gpuready("list", "--json", "--backend", "hip", env=fakes("hip"))
    assert "peak_bandwidth" not in run.report["facts"]["devices"][0]
    assert "peak_bandwidth" in probe(1, command="list").report["facts"]["devices"][0]


def test_a_slow_sibling(probe):
    run = probe([{}, {"kernel_ms": 100}], "--duration", "1")
    assert results(run)[1] == "fail gpu_slow"
    assert any(each["message"].startswith("cuda:1 ") for each in run.report["findings"])


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (34, "stub_library"),
        (802, "fabric_manager"),
        (803, "driver_mismatch"),
        (804, "compat_unsupported"),
        (999, "uvm_unavailable"),
        (100, "work_failed"),
        (3, "work_failed"),
        (304, "work_failed"),
    ],
)
def test_each_initialisation_error(probe, code, cause):
    run = probe(2, faults=[{"function": "cuInit", "return": code}])
    assert (results(run), run.report["cause"]) == ([f"fail {cause}"] * 2, cause)


def test_only_the_chosen_gpus_are_touched(probe):
    run = probe(
        4, "--device", "cuda:0,3", faults=[{"function": "cuLaunchKernel", "gpu": 1, "crash": True}]
    )
    assert [(each["id"], each["status"]) for each in run.report["devices"]] == [
        ("cuda:0", "pass"),
        ("cuda:3", "pass"),
    ]
    assert run.returncode == 0


def test_mig_instances_count_singly(probe):
    run = probe([{"mig": [{}, {}]}, {}])
    assert [each["uuid"][:4] for each in run.report["devices"] if each["gpu"]] == [
        "MIG-",
        "MIG-",
        "GPU-",
    ]
    assert results(run) == ["pass"] * 3


def test_with_checking_off_nothing_passes(probe):
    run = probe(1, env={"GPUREADY_CHECK": "0"})
    assert (results(run), run.returncode) == (["skipped unknown"], 3)
    assert "assumed" in run.report["findings"][0]["message"]


def test_a_saved_probe_replays(gpuready, probe):
    first = probe([{}, {"ecc_uncorrected": 1}])
    again = gpuready("explain", "--json", "-", input=first.stdout).report
    assert (again["devices"], again["findings"]) == (
        first.report["devices"],
        first.report["findings"],
    )


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--device", "cuda:2"], "the devices are: cuda:0, cuda:1, cpu:0"),
        (["--device", "cpu:7"], "cpu:0"),
        (["--backend", "vulkan"], "choose from cuda, hip, opencl, cpu"),
        (["--level", "deep"], "choose from quick, full"),
        (["--level", "quick", "--duration", "5"], "for the full level"),
        (["--duration", "5", "--timeout", "5"], "longer than the duration"),
    ],
)
def test_bad_usage_lists_what_exists(probe, options, complaint):
    run = probe(2, *options)
    assert run.returncode == 2
    assert complaint in run.stderr


def test_a_slow_joint_start_blames_no_driver_once_each_gpu_has_passed(gpuready, probe):
    report = probe(2).report
    report["facts"]["nvidia"]["hung_call"] = {"state": "known", "value": "cuInit", "source": "test"}
    again = gpuready("explain", "--json", "-", input=json.dumps(report)).report
    assert (again["verdict"], [each["code"] for each in again["findings"]]) == (
        "undecided",
        ["unknown"],
    )
