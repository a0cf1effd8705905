"""Recordings of real hardware, which lie in ../shared/recordings beside the checkout.

`scenario` turns the output of `nvidia-smi -q`, as XML or as text, into a scenario for the fake
drivers, so that the fake NVML answers with the recorded readings. What a recording gives as N/A, or
lacks, is "not supported". No CUDA calls were recorded, so the work runs on the fake device.
"""

import re
import tarfile
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from support.machines import KFD_NODES, RENDER, USER

FOLDER = Path(__file__).resolve().parents[3] / "shared/recordings"
ABSENT = pytest.mark.skip(reason="the recordings are not in ../shared/recordings")

# nvidia-smi -q names only the generation, and the oldest drivers not even that.
CAPABILITIES = {
    "A100": "8.0",
    "GB300": "10.3",
    "GTX 1070": "6.1",
    "P400": "6.1",
    "Graphics Device": "7.5",
    "Pascal": "6.1",
    "Turing": "7.5",
    "Ampere": "8.6",
    "Ada Lovelace": "8.9",
    "Hopper": "9.0",
    "Blackwell": "10.0",
}
# These are NVML's codes for nvidia-smi's words.
CLOCK_REASONS = {
    "idle": 0x1,
    "applications_clocks_setting": 0x2,
    "sw_power_cap": 0x4,
    "hw_slowdown": 0x8,
    "sync_boost": 0x10,
    "sw_thermal_slowdown": 0x20,
    "hw_thermal_slowdown": 0x40,
    "hw_power_brake_slowdown": 0x80,
}
RECOVERY_ACTIONS = {"None": 0, "Reset": 1, "Reboot": 2, "Drain P2P": 3, "Drain and Reset": 4}
FABRIC_STATES = {None: 0, "Not Started": 1, "In Progress": 2, "Completed": 3}
FABRIC_STATUSES = {None: 0, "Success": 0, "Not Supported": 3, "Timeout": 10}
FLAGS = {None: None, "Yes": True, "Enabled": True, "No": False, "Disabled": False}


def names(pattern):
    """Parameters for a test: the recordings that match, or one that says why it is skipped."""
    found = sorted(str(path.relative_to(FOLDER)) for path in FOLDER.glob(pattern))
    return found or [pytest.param(pattern, marks=ABSENT)]


def read(name):
    if not (FOLDER / name).exists():
        pytest.skip(**ABSENT.kwargs)
    return (FOLDER / name).read_text()


def parse_text(text):
    """The indented form of nvidia-smi -q as a tree, with "Link Width" as the tag link_width."""
    root = ET.Element("log")
    parents = [(-1, root)]
    for line in filter(str.strip, text.splitlines()):
        name, *value = re.split(r"\s+: ", line.strip(), maxsplit=1)
        tag = "gpu" if re.match(r"GPU \w+:", name) else re.sub(r"\W+", "_", name.lower())
        depth = len(line) - len(line.lstrip())
        while parents[-1][0] >= depth:
            parents.pop()
        element = ET.SubElement(parents[-1][1], tag)
        element.text = "".join(value)
        parents.append((depth, element))
    return root


def query(name, state="idle"):
    """A recording's tree. Those in text have two states, "idle" and "load"."""
    if name.endswith(".xml"):
        return ET.fromstring(read(name))
    section = read(name).split(f"# {state} :: query (-q)\n")[1]
    return parse_text(re.split(r"^#{20,}$", section, flags=re.M)[1])


def word(element, *paths):
    """The first of these readings that is given. The two forms, and drivers, name them apart."""
    found = ((element.findtext(path) or "").strip() for path in paths)
    return next((text for text in found if text not in ("", "N/A")), None)


def number(element, *paths):
    digits = re.match(r"\d+", word(element, *paths) or "")
    return int(digits[0]) if digits else None


def memory(element):
    usage = [each for each in element if each.tag.endswith("fb_memory_usage")][0]
    return {
        "memory_mib": number(usage, "total"),
        "used_mib": number(usage, "used"),
        "reserved_mib": number(usage, "reserved") or 0,
    }


def processes(gpu, instance=None):
    """Rows of [id, type, MiB]. The text form has no element around each process."""

    def column(*tags):
        return [each for each in gpu.iterfind("processes//*") if each.tag in tags]

    ids, owners = column("pid", "process_id"), column("gpu_instance_id")
    rows = zip(ids, column("type"), column("used_memory", "used_gpu_memory"))
    return [
        [number(pid, "."), kind.text, number(size, ".")]
        for index, (pid, kind, size) in enumerate(rows)
        if instance is None or owners[index].text == word(instance, "gpu_instance_id")
    ]


def uncorrectable_errors(gpu):
    counters = gpu.findall("ecc_errors/volatile/*") + gpu.findall(
        "ecc_errors/volatile/double_bit/total"
    )
    counts = [number(each, ".") for each in counters if re.search("uncorrectable|total", each.tag)]
    return sum(filter(None, counts)) if any(count is not None for count in counts) else None


def clock_reasons(gpu):
    groups = [each for each in gpu if re.fullmatch("clocks_(event|throttle)_reasons", each.tag)]
    active = [each.tag for group in groups for each in group.iter() if word(each, ".") == "Active"]
    bits = (bit for name, bit in CLOCK_REASONS.items() if any(tag.endswith(name) for tag in active))
    return sum(bits) if groups else None


def identity(gpu):
    name = word(gpu, "product_name")
    model = f"{name} {word(gpu, 'product_architecture')}"
    device = re.fullmatch(
        r"(?:0x)?(\w{4})10DE", word(gpu, "pci/pci_device_id", "pci/device_id") or ""
    )
    return {
        "name": name,
        "uuid": word(gpu, "uuid", "gpu_uuid"),
        "capability": next(value for key, value in CAPABILITIES.items() if key in model),
        "pci": word(gpu, "pci/pci_bus_id", "pci/bus_id"),
        "pci_device_id": int(device[1], 16) if device else 0,
    }


def health(gpu):
    rows, pages = "remapped_rows/", "retired_pages/pending_"
    return {
        "ecc_uncorrected": uncorrectable_errors(gpu),
        "remapped_corrected": number(gpu, rows + "remapped_row_corr", rows + "correctable_error"),
        "remapped_uncorrected": number(
            gpu, rows + "remapped_row_unc", rows + "uncorrectable_error"
        ),
        "remap_pending": FLAGS[word(gpu, rows + "remapped_row_pending", rows + "pending")],
        "remap_failed": FLAGS[
            word(gpu, rows + "remapped_row_failure", rows + "remapping_failure_occurred")
        ],
        "retire_pending": FLAGS[
            word(gpu, pages + "retirement", pages + "blacklist", pages + "page_blacklist")
        ],
        "fields": {"230": {None: None, **RECOVERY_ACTIONS}[word(gpu, "gpu_recovery_action")]},
        "fabric_state": FABRIC_STATES[word(gpu, "fabric/state")],
        "fabric_status": FABRIC_STATUSES[word(gpu, "fabric/status")],
        "throttle": clock_reasons(gpu),
        "temperature": number(gpu, "temperature/gpu_temp", "temperature/gpu_current_temp"),
        "link_width": number(gpu, ".//current_link_width", ".//link_width/current"),
        "link_width_max": number(gpu, ".//max_link_width", ".//link_width/max"),
        "link_replays": number(gpu, "pci/replay_counter", "pci/replays_since_reset"),
    }


def describe(gpu):
    instances = [
        memory(each) | {"process_list": processes(gpu, each)} for each in gpu.iter("mig_device")
    ]
    is_split = FLAGS[word(gpu, "mig_mode/current_mig", "mig_mode/current")]
    return {
        **identity(gpu),
        **memory(gpu),
        **health(gpu),
        "compute_mode": (word(gpu, "compute_mode") or "Default").lower().split("_")[0],
        "utilization": number(gpu, "utilization/gpu_util", "utilization/gpu"),
        "process_list": processes(gpu),
        "mig": instances if is_split else None,
        # The fake device is as slow as the processor, and must not be held to the card's peak.
        "memory_clock_mhz": 1,
        "memory_bus_bits": 8,
    }


def scenario(tree):
    found = {"gpus": [describe(gpu) for gpu in tree.findall("gpu")]}
    if driver := word(tree, "driver_version", "kmd_version"):
        found["driver"] = driver.split()[0]
    if level := re.match(r"(\d+)\.(\d+)", word(tree, "cuda_version", "cuda_umd_version") or ""):
        found["cuda"] = int(level[1]) * 1000 + int(level[2]) * 10
    return found


def with_topology(machine, name):
    """Gives `machine` a recorded KFD topology, and the PCI devices and nodes that it implies."""
    with tarfile.open(FOLDER / name) as archive:
        files = {each.name: archive.extractfile(each).read() for each in archive if each.isfile()}
    for path, content in files.items():
        machine.write(f"{KFD_NODES}/{path}", content)
        node = {key.decode(): int(value) for key, value in map(bytes.split, content.splitlines())}
        if not node["simd_count"]:
            continue
        machine.node(f"/dev/dri/renderD{node['drm_render_minor']}", 0o660, RENDER)
        bus, slot = node["location_id"] >> 8, node["location_id"] >> 3 & 31
        address = f"{node['domain']:04x}:{bus:02x}:{slot:02x}.0"
        machine.pci(address, 0x120000, node["vendor_id"], node["device_id"], "amdgpu")
    return machine.module("amdgpu").node("/dev/kfd", 0o660, RENDER).user(USER, [RENDER])
