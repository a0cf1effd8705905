/* Messages that point to one cause, whatever else the paste holds. */
#include "rules/symptoms.h"

static const struct {
    const char *kind;
    gr_cause cause;
    gr_weight weight;
    const char *message, *advice, *command;
} plain_symptoms[] = {
    {"gpu_lost", GR_CAUSE_GPU_LOST, GR_ERROR, "a GPU has fallen off the bus or needs a reset",
     "Restart the machine, with a full power cycle. If it recurs, check the card's power, seating "
     "and cooling."},
    {"gpu_unreadable", GR_CAUSE_GPU_LOST, GR_PROBABLE, "a GPU has stopped answering its driver",
     "Restart the machine, and look for the reason in the kernel's log:",
     "sudo dmesg | grep -E 'NVRM|amdgpu'"},
    {"memory_error", GR_CAUSE_MEMORY_FAULT, GR_ERROR, "a GPU's memory has uncorrectable errors",
     "Stop its jobs and reset it. Replace it if errors return:", "sudo nvidia-smi --gpu-reset"},
    {"link_error", GR_CAUSE_LINK_DEGRADED, GR_ERROR, "an NVLink between the GPUs is failing",
     "Reset the GPUs, and give the links' counters to the vendor if it recurs:",
     "nvidia-smi nvlink --errorcounters"},
    {"wrong_result", GR_CAUSE_WRONG_RESULT, GR_ERROR, "a test of the GPUs got a wrong answer",
     "Undo any overclocking, and test each GPU alone. Take one that fails out of service."},
    {"slowed_down", GR_CAUSE_GPU_THROTTLED, GR_PROBABLE, "the hardware is slowing a GPU down",
     "Check its cooling and its power supply."},
    {"module_refused", GR_CAUSE_DRIVER_NOT_LOADED, GR_ERROR,
     "NVIDIA's kernel module does not load, or does not take this GPU",
     "A rejected key means Secure Boot, and a module that is not found a kernel update; Blackwell "
     "needs the open modules. The kernel's log says which:",
     "sudo dmesg | grep -iE 'nvidia|NVRM'"},
    {"gpu_switched_off", GR_CAUSE_DRIVER_NOT_LOADED, GR_PROBABLE,
     "the system has switched the GPU off",
     "Turn it on, with prime-select on Linux or in Windows' Device Manager, and restart."},
    {"adapter_failed", GR_CAUSE_DRIVER_NOT_LOADED, GR_PROBABLE,
     "the driver loads, but cannot start the GPU",
     "Power-cycle the machine, turn on Above 4G Decoding in its firmware, and try the other "
     "flavour of the kernel modules. If it still fails, suspect the card."},
    {"host_lacks_driver", GR_CAUSE_NO_DRIVER, GR_PROBABLE,
     "the container runtime finds no NVIDIA driver on its host",
     "Install the driver. If this works, use Docker Engine in place of Docker Desktop or the snap:",
     "nvidia-smi"},
    {"no_container_runtime", GR_CAUSE_CONTAINER_NO_GPU, GR_ERROR,
     "the container engine has no way to pass GPUs in",
     "Install the NVIDIA Container Toolkit on the host, then register it:",
     "sudo nvidia-ctk runtime configure --runtime=docker && sudo systemctl restart docker"},
    {"runtime_not_chosen", GR_CAUSE_CONTAINER_NO_GPU, GR_ERROR,
     "on this host, only NVIDIA's runtime can pass GPUs in",
     "Ask for it by name:", "docker run --runtime=nvidia IMAGE"},
    {"cdi_stale", GR_CAUSE_CONTAINER_NO_GPU, GR_ERROR,
     "the host's CDI specification names files that are no longer there",
     "Write it again, as after every update of the driver:",
     "sudo nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml"},
    {"cgroup_refused", GR_CAUSE_CONTAINER_NO_GPU, GR_ERROR,
     "the container toolkit may not change the container's device rules",
     "If the engine is rootless or itself in a container, have the toolkit leave them alone:",
     "sudo nvidia-ctk config --set nvidia-container-cli.no-cgroups --in-place"},
    {"toolkit_outdated", GR_CAUSE_CONTAINER_NO_GPU, GR_PROBABLE,
     "a part of the driver is missing, as when a container's runtime is older than the driver",
     "Update Docker Desktop, or the NVIDIA Container Toolkit."},
    {"device_denied", GR_CAUSE_DEVICE_PERMISSION, GR_ERROR, "this user may not open the GPU",
     "Join the video group and log in again (for a container, use --group-add):",
     "sudo usermod -aG video \"$USER\""},
    {"opencl_on_cpu", GR_CAUSE_WRONG_DEVICE, GR_ERROR, "the OpenCL device in use is the processor",
     "Set gpu_platform_id and gpu_device_id to the GPU's numbers in this list:", "clinfo -l"},
    {"gpu_passed_over", GR_CAUSE_WRONG_DEVICE, GR_PROBABLE,
     "the program sees a GPU, but is set to train on the CPU",
     "Give Lightning's Trainer accelerator=\"gpu\"."},
    {"mig_unconfigured", GR_CAUSE_MIG_NO_INSTANCE, GR_ERROR,
     "a GPU is in MIG mode with no instance to run on",
     "Create an instance with nvidia-smi mig -cgi PROFILE -C, or turn MIG off:",
     "sudo nvidia-smi -mig 0"},
    {"device_busy", GR_CAUSE_GPU_BUSY, GR_ERROR, "the GPU is busy, or set to take one process only",
     "Give each process a GPU of its own. This shows the mode:",
     "nvidia-smi --query-gpu=index,compute_mode --format=csv"},
    {"out_of_memory", GR_CAUSE_OUT_OF_MEMORY, GR_ERROR, "the GPU ran out of memory",
     "Use a smaller batch or model, or stop the other processes that hold memory:",
     "nvidia-smi --query-compute-apps=pid,name,used_memory --format=csv"},
    {"platform_unsupported", GR_CAUSE_PLATFORM_UNSUPPORTED, GR_ERROR,
     "this release cannot use a GPU on this system", "Run it on Linux, or under WSL2."},
    {"forked", GR_CAUSE_FORKED_PROCESS, GR_ERROR, "CUDA was started, and then the process forked",
     "Start workers with multiprocessing's \"spawn\" method (for vLLM, set "
     "VLLM_WORKER_MULTIPROC_METHOD=spawn), or keep CUDA out of the parent."},
    {"shm_full", GR_CAUSE_SHM_TOO_SMALL, GR_ERROR, "/dev/shm is too small for the job's processes",
     "Give the container more; in Kubernetes, mount an emptyDir with medium: Memory there:",
     "docker run --gpus all --shm-size=8g IMAGE"},
    {"duplicate_gpu", GR_CAUSE_DUPLICATE_GPU, GR_ERROR, "two ranks are using the same GPU",
     "Start no more ranks on a node than it has GPUs, and have each select the GPU of its "
     "LOCAL_RANK before any other CUDA call."},
    {"nodes_differ", GR_CAUSE_NODE_DIFFERS, GR_ERROR, "the job's nodes are not alike",
     "Run the same image or environment, on the same kind of network, on every node."},
    {"no_interface", GR_CAUSE_NETWORK_INTERFACE, GR_ERROR,
     "the network interface that the job names does not exist on this node",
     "Set NCCL_SOCKET_IFNAME and GLOO_SOCKET_IFNAME to one of these:", "ip -brief address"},
};

void gr_judge_plain_symptoms(gr_inquiry *inquiry)
{
    for (size_t i = 0; i < GR_COUNT(plain_symptoms); i++) {
        const gr_symptom *symptom = gr_seen(inquiry, plain_symptoms[i].kind);
        if (symptom)
            gr_suggest(gr_conclude_from(inquiry, symptom, plain_symptoms[i].cause,
                                        plain_symptoms[i].weight, plain_symptoms[i].message),
                       plain_symptoms[i].command, "%s", plain_symptoms[i].advice);
    }
}
