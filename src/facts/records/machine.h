/* Facts about a machine: its system, drivers and GPUs. See facts/records.h. */
#ifndef GR_FACTS_RECORDS_MACHINE_H
#define GR_FACTS_RECORDS_MACHINE_H

/* clang-format off */

#define GR_SYSTEM_FACTS(X) \
    X(origin,           TEXT,   "examined")               /* machine, capture, paste */ \
    X(hypothetical,     FLAG,   "what-if hardware")       /* options replaced the driver or GPUs */ \
    X(replayed,         FLAG,   "read from a saved report") /* so it may be a stranger's */ \
    X(os,               TEXT,   "operating system")       /* linux, windows, macos */ \
    X(arch,             TEXT,   "processor")              /* x86_64, aarch64 */ \
    X(distribution,     TEXT,   "distribution")           /* os-release's ID */ \
    X(kernel,           TEXT,   "kernel") \
    X(glibc,            TEXT,   "glibc") \
    X(wsl,              FLAG,   "WSL") \
    X(container,        TEXT,   "container")              /* docker, podman, kubernetes, ... */ \
    X(jetson,           TEXT,   "Jetson release") \
    X(slurm_job,        TEXT,   "Slurm job") \
    X(secure_boot,      FLAG,   "Secure Boot") \
    X(shm_size,         NUMBER, "size of /dev/shm") \
    X(opencl_platforms, NUMBER, "OpenCL platforms") \
    X(shell,            TEXT,   "shell")                  /* sh, fish, csh, powershell, cmd */ \
    X(wording,          TEXT,   "advice worded for")      /* r; unknown for a shell */ \
    X(user,             TEXT,   "user") \
    X(home,             TEXT,   "home folder") \
    X(folder,           TEXT,   "working folder") \
    X(gpus_listed,      FLAG,   "every GPU listed")       /* of every vendor: the bus was read */ \
    X(variables_listed, FLAG,   "every variable listed")  /* so one that is not listed is unset */

#define GR_NVIDIA_FACTS(X) \
    X(driver_version,    TEXT,   "NVIDIA driver")           /* the one running; absent if none */ \
    X(installed_version, TEXT,   "NVIDIA driver on disk")   /* "" if there, of unknown version */ \
    X(library_version,   TEXT,   "NVIDIA user libraries")   /* of the libcuda or NVML that loads */ \
    X(cuda_version,      TEXT,   "the driver's CUDA level") \
    X(module_flavour,    TEXT,   "kernel module flavour")   /* open, proprietary */ \
    X(uvm_loaded,        FLAG,   "nvidia_uvm loaded") \
    X(nvswitches,        NUMBER, "NVSwitches") \
    X(smi,               TEXT,   "nvidia-smi")              /* its path; absent if not found */ \
    X(nvml_status,       NUMBER, "NVML's start-up code")    /* absent if there is no library */ \
    X(nvml_devices,      NUMBER, "GPUs that NVML counts") \
    X(nvml_failure,      TEXT,   "NVML stopped early")      /* why, if it did not reach every GPU */ \
    X(libcuda,           TEXT,   "libcuda")                 /* the file that the loader picks */ \
    X(libcuda_kind,      TEXT,   "kind of libcuda")         /* driver, stub, compat, wsl */ \
    X(cuda_status,       NUMBER, "CUDA's start-up code")    /* cuInit's, or the runtime's */ \
    X(cuda_devices,      NUMBER, "GPUs that CUDA counts")   /* after the visibility variables */ \
    X(stopped_gpus,      NUMBER, "GPUs found stopped")      /* as without persistence mode */ \
    X(slow_call,         TEXT,   "driver call cut short")   /* while those may still be starting */ \
    X(hung_call,         TEXT,   "driver call that hung") \
    X(crashed_call,      TEXT,   "driver call that crashed")

#define GR_AMD_FACTS(X) \
    X(kfd_loaded,   FLAG, "amdgpu compute driver loaded") \
    X(rocm_version, TEXT, "system ROCm")

/* Each GPU or display adapter, in the order of the vendor's own tool where that is known. */
#define GR_GPU_FACTS(X) \
    X(vendor,         TEXT,   "vendor")                 /* nvidia, amd, intel, apple, other */ \
    X(name,           TEXT,   "name") \
    X(architecture,   TEXT,   "architecture")           /* "8.6" or "gfx1100" */ \
    X(integrated,     FLAG,   "integrated graphics") \
    X(uuid,           TEXT,   "UUID")                   /* "GPU-..." */ \
    X(pci_address,    TEXT,   "PCI address")            /* "0000:01:00.0", lower case */ \
    X(pci_id,         TEXT,   "PCI id")                 /* "10de:2684" */ \
    X(kernel_driver,  TEXT,   "kernel driver")          /* absent if none is bound */ \
    X(problem,        NUMBER, "Device Manager code")    /* on Windows; absent if it has none */ \
    X(device_node,    TEXT,   "device node")            /* "/dev/nvidia0", "/dev/dri/renderD128" */ \
    X(accessible,     FLAG,   "given to this process")  /* false: on the bus, but withheld */ \
    X(lost,           FLAG,   "lost") \
    X(offered,        FLAG,   "offered by CUDA or HIP") /* were no variable to hide it */ \
    X(memory_total,   NUMBER, "memory") \
    X(memory_used,    NUMBER, "memory in use") \
    X(memory_reserved, NUMBER, "memory reserved")       /* by the driver; not part of that in use */ \
    X(compute_mode,   TEXT,   "compute mode")           /* default, exclusive, prohibited */ \
    X(processes,      NUMBER, "compute processes")      /* a container sees only its own */ \
    X(jobs,           NUMBER, "compute jobs")           /* those processes, less a desktop's own */ \
    X(desktop,        FLAG,   "draws a desktop") \
    X(utilization,    NUMBER, "percent of the time at work") \
    X(holder,         TEXT,   "its one process")        /* mps, caller; unknown for any other */ \
    X(partitions,     NUMBER, "compute partitions")     /* AMD's; each is a device with an index */ \
    X(mig_enabled,    FLAG,   "MIG mode") \
    X(mig_instances,  TEXT,   "MIG instances")          /* their ids, spaced; absent if none */ \
    X(mig_idle,       TEXT,   "idle MIG instances")     /* those of them that have no process */ \
    X(fabric_ready,   FLAG,   "NVLink fabric ready")    /* absent if it needs none */ \
    X(ecc_errors,     NUMBER, "uncorrectable ECC errors") /* since the driver loaded */ \
    X(remap_pending,  FLAG,   "row remap pending") \
    X(remap_failed,   FLAG,   "row remap failed") \
    X(retirement_pending, FLAG, "page retirement pending") \
    X(recovery,       TEXT,   "recovery action")        /* reset, reboot, drain_peers; absent if none */ \
    X(counters_read,  FLAG,   "health counters asked for") \
    X(failed_reading, TEXT,   "reading that failed")    /* with an error other than "not supported" */ \
    X(slowdown,       TEXT,   "hardware slowdown")      /* the reasons in words; absent if none */ \
    X(link_width,     NUMBER, "PCIe lanes") \
    X(max_link_width, NUMBER, "most PCIe lanes")

#define GR_DEVICE_NODE_FACTS(X) \
    X(path,   TEXT, "path") \
    X(access, TEXT, "access") /* usable, missing, denied (by its mode), blocked (by a cgroup) */ \
    X(group,  TEXT, "group")  /* that may use it; absent if its mode lets no group in */

/* clang-format on */

#endif
