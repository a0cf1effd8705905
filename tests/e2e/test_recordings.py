"""doctor and probe on the readings of real GPUs. Each recording is sound; a sick one is made by
changing one reading."""

import pytest
from support import recordings
from support.machines import Machine, needs_no_real_gpu, plain_facts

pytestmark = needs_no_real_gpu

TEXTS = recordings.names("nvidia_gpu_exporter/*.txt")
ALL = recordings.names("*/*.xml") + TEXTS
H100, T4 = "k8s-test-infra/qx-h100.xml", "k8s-test-infra/qx-t4.xml"
# The first lists no process, but its memory is nine tenths full and it is at work.
WITH_A_JOB = {
    "telegraf/rtx-3080-v13.xml",
    "telegraf/tesla-t4.xml",
    "telegraf/rtx-4000-sff-ada-v13.xml",
}
FULL = ("probe", "--duration", "0.3", "--timeout", "60")


@pytest.fixture
def run(gpuready, fakes):
    def on_recording(tree, *arguments):
        env = fakes("cuda", "nvml", **recordings.scenario(tree))
        return gpuready(*arguments, "--json", env=env | {"OCL_ICD_VENDORS": "/nonexistent"}).report

    return on_recording


def alarms(report):
    return [each["message"] for each in report["findings"] if each["severity"] != "note"]


def statuses(report):
    return [each["status"] for each in report["devices"] if each["gpu"]]


@pytest.mark.parametrize("command", ["doctor", "probe"])
@pytest.mark.parametrize("name", ALL)
def test_a_sound_machine_is_ready_with_no_warning(run, name, command):
    tree = recordings.query(name)
    report = run(tree, command)
    assert (report["verdict"], alarms(report)) == ("ready", [])
    seen = [gpu["name"] for gpu in plain_facts(report)["gpus"] if gpu.get("counters_read")]
    assert seen == [gpu.findtext("product_name") for gpu in tree.findall("gpu")]


def test_the_recorded_readings_reach_the_report(run):
    def first_gpu(name):
        gpus = plain_facts(run(recordings.query(name), "doctor"))["gpus"]
        return next(gpu for gpu in gpus if gpu["vendor"] == "nvidia")

    sound = {"ecc_errors": 0, "remap_pending": False, "recovery": None, "slowdown": None}
    server = sound | {"fabric_ready": True, "link_width": 16, "memory_total": 81559 << 20}
    text = "nvidia_gpu_exporter/linux-x86_64__nvidia-{}.txt".format
    assert server.items() <= first_gpu(H100).items()
    assert server.items() <= first_gpu(text("h100-80gb-hbm3__590.48.01")).items()
    assert {"retirement_pending": False, "link_width": 8}.items() <= first_gpu(T4).items()
    desktop = {"processes": 1, "jobs": 0, "desktop": True, "memory_used": 596 << 20}
    assert desktop.items() <= first_gpu(text("geforce-rtx-4080-super__595.71.05")).items()


@pytest.mark.parametrize("name", ALL)
def test_the_full_level_runs_unless_a_job_has_the_gpu(run, name):
    # One device, since fakes that share this machine's cores would be compared for speed.
    report = run(recordings.query(name), *FULL, "--device", "0")
    if name in WITH_A_JOB:
        assert statuses(report) == ["busy"]
    else:
        assert (statuses(report), alarms(report)) == (["pass"], [])
        assert plain_facts(report)["devices"][0]["tested_bytes"] > 0


@pytest.mark.parametrize("name", TEXTS)
def test_a_gpu_under_load_is_sound_and_is_spared_the_full_level(run, name):
    tree = recordings.query(name, "load")
    report = run(tree, "doctor")
    assert (report["verdict"], alarms(report)) == ("ready", [])
    assert statuses(run(tree, *FULL, "--device", "0")) == ["busy"]


@pytest.mark.parametrize("command", ["doctor", "probe"])
@pytest.mark.parametrize(
    "name, reading, value, cause",
    [
        (H100, "gpu_recovery_action", "Reset", "gpu_lost"),
        (H100, "gpu_recovery_action", "Reboot", "gpu_lost"),
        (H100, "gpu_recovery_action", "Drain and Reset", "gpu_lost"),
        (H100, "remapped_rows/remapped_row_pending", "Yes", "memory_fault"),
        (H100, "remapped_rows/remapped_row_failure", "Yes", "memory_fault"),
        (H100, "ecc_errors/volatile/dram_uncorrectable", "1", "memory_fault"),
        (H100, "fabric/state", "In Progress", "fabric_manager"),
        (H100, "fabric/status", "Timeout", "fabric_manager"),
        (H100, "compute_mode", "Prohibited", "gpu_busy"),
        (T4, "retired_pages/pending_retirement", "Yes", "memory_fault"),
    ],
)
def test_one_changed_reading_makes_it_sick(run, name, reading, value, cause, command):
    tree = recordings.query(name)
    gpus = tree.findall("gpu")
    for gpu in gpus if reading == "compute_mode" else gpus[-1:]:
        gpu.find(reading).text = value
    report = run(tree, command)
    assert (report["verdict"], report["cause"]) == ("not_ready", cause)
    if command == "probe" and reading != "compute_mode":
        assert statuses(report) == ["pass"] * (len(gpus) - 1) + ["fail"]


TOPOLOGIES = {"mi210": ("gfx90a", 1), "mi300x": ("gfx942", 8), "mi308x": ("gfx942", 4)}


@pytest.mark.parametrize("name", recordings.names("kfd/*.tar.gz"))
def test_amds_topologies(gpuready, tmp_path, name):
    architecture, partitions = TOPOLOGIES[name.removeprefix("kfd/").split("-")[0]]
    machine = recordings.with_topology(Machine(tmp_path / "root"), name)

    def doctor():
        return gpuready("doctor", "--json", "--root", machine.root).report

    report = doctor()
    assert (report["verdict"], alarms(report)) == ("ready", [])
    gpus = plain_facts(report)["gpus"]
    assert [gpu["architecture"] for gpu in gpus] == [architecture] * 8
    assert max(gpu.get("partitions", 1) for gpu in gpus) == partitions

    count = sum(gpu.get("partitions", 1) for gpu in gpus)
    machine.set(HIP_VISIBLE_DEVICES=f"0,{count - 1}")
    assert alarms(doctor()) == []
    machine.set(HIP_VISIBLE_DEVICES=f"0,{count}")
    assert doctor()["cause"] == "gpu_missing"

    machine.set(HIP_VISIBLE_DEVICES="0")
    for gpu in gpus:
        machine.write(f"/sys/devices/pci0000:00/{gpu['pci_address']}/ras/aca_umc", "ue: 7\nce: 0\n")
    assert doctor()["cause"] == "memory_fault"
