/* Fake NVML: start-up, handles and identity. */
#include <stdio.h>
#include <string.h>

#include "nvml/fake_nvml.h"

static int users;

nvmlReturn_t fake_nvml_refusal(const fake_gpu *gpu, const char *name)
{
    const json_t *refusals = json_object_get(gpu->description, "refusals");
    const char *version = strstr(name, "_v");
    size_t length = version ? (size_t)(version - name) : strlen(name);
    return (nvmlReturn_t)json_integer_value(json_object_getn(refusals, name, length));
}

nvmlReturn_t fake_nvml_enter(const char *function, const fake_gpu *gpu)
{
    int fault = fake_enter(function, fake_set_of(gpu));
    FAKE_LOCKED;
    if (fault)
        return (nvmlReturn_t)fault;
    if (users == 0)
        return NVML_ERROR_UNINITIALIZED;
    if (!gpu)
        return NVML_SUCCESS;
    return fake_number(gpu, "lost") ? NVML_ERROR_GPU_IS_LOST : fake_nvml_refusal(gpu, function);
}

nvmlReturn_t nvmlInit(void)
{
    int fault = fake_enter(__func__, 0);
    FAKE_LOCKED;
    users += !fault;
    return (nvmlReturn_t)fault;
}

nvmlReturn_t nvmlInitWithFlags(unsigned int flags)
{
    (void)flags;
    return nvmlInit();
}

nvmlReturn_t nvmlShutdown(void)
{
    ENTER(NULL);
    users--;
    return NVML_SUCCESS;
}

const char *nvmlErrorString(nvmlReturn_t result)
{
    static const char *const texts[] = {
        [NVML_SUCCESS] = "Success",
        [NVML_ERROR_UNINITIALIZED] = "Uninitialized",
        [NVML_ERROR_INVALID_ARGUMENT] = "Invalid Argument",
        [NVML_ERROR_NOT_SUPPORTED] = "Not Supported",
        [NVML_ERROR_NO_PERMISSION] = "Insufficient Permissions",
        [NVML_ERROR_NOT_FOUND] = "Not Found",
        [NVML_ERROR_INSUFFICIENT_SIZE] = "Insufficient Size",
        [NVML_ERROR_INSUFFICIENT_POWER] = "Insufficient External Power",
        [NVML_ERROR_DRIVER_NOT_LOADED] = "Driver Not Loaded",
        [NVML_ERROR_TIMEOUT] = "Timeout",
        [NVML_ERROR_GPU_IS_LOST] = "GPU is lost",
        [NVML_ERROR_RESET_REQUIRED] = "GPU requires reset",
        [NVML_ERROR_OPERATING_SYSTEM] = "GPU access blocked by the operating system",
        [NVML_ERROR_LIB_RM_VERSION_MISMATCH] = "Driver/library version mismatch",
    };
    return result < GR_COUNT(texts) && texts[result] ? texts[result] : "Unknown Error";
}

static nvmlReturn_t give_text(char *buffer, unsigned size, const char *text)
{
    if (strlen(text) >= size)
        return NVML_ERROR_INSUFFICIENT_SIZE;
    memcpy(buffer, text, strlen(text) + 1);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned int length)
{
    ENTER(NULL);
    return give_text(version, length, fake_driver_version(FAKE_DRIVER));
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion(int *cudaDriverVersion)
{
    ENTER(NULL);
    *cudaDriverVersion = fake_level("cuda", FAKE_LEVEL);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion_v2(int *cudaDriverVersion)
{
    return nvmlSystemGetCudaDriverVersion(cudaDriverVersion);
}

nvmlReturn_t nvmlDeviceGetCount(unsigned int *deviceCount)
{
    ENTER(NULL);
    *deviceCount = (unsigned)fake_gpu_count();
    return NVML_SUCCESS;
}

static nvmlReturn_t give_handle(fake_gpu *gpu, nvmlDevice_t *device, nvmlReturn_t if_none)
{
    if (!gpu)
        return if_none;
    *device = (nvmlDevice_t)gpu;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned int index, nvmlDevice_t *device)
{
    fake_gpu *gpu = fake_gpu_at((int)index);
    ENTER(gpu);
    return give_handle(gpu, device, NVML_ERROR_INVALID_ARGUMENT);
}

static fake_gpu *with_uuid(const char *uuid)
{
    for (int i = 0; i < fake_gpu_count(); i++) {
        fake_gpu *gpu = fake_gpu_at(i);
        if (strcmp(gpu->uuid, uuid) == 0)
            return gpu;
        for (int j = 0; j < gpu->instance_count; j++)
            if (strcmp(gpu->instances[j].uuid, uuid) == 0)
                return &gpu->instances[j];
    }
    return NULL;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device)
{
    fake_gpu *gpu = with_uuid(uuid);
    ENTER(gpu);
    return give_handle(gpu, device, NVML_ERROR_NOT_FOUND);
}

static fake_gpu *at_address(const char *address)
{
    unsigned domain, bus, slot;
    if (sscanf(address, "%x:%x:%x", &domain, &bus, &slot) != 3)
        return NULL;
    for (int i = 0; i < fake_gpu_count(); i++) {
        fake_gpu *gpu = fake_gpu_at(i);
        if (gpu->pci_domain == domain && gpu->pci_bus == bus && gpu->pci_device == slot)
            return gpu;
    }
    return NULL;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId(const char *pciBusId, nvmlDevice_t *device)
{
    fake_gpu *gpu = at_address(pciBusId);
    ENTER(gpu);
    return give_handle(gpu, device, NVML_ERROR_NOT_FOUND);
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned int length)
{
    ENTER_DEVICE;
    return give_text(name, length, fake_text(gpu, "name"));
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned int length)
{
    ENTER_DEVICE;
    return give_text(uuid, length, gpu->uuid);
}

nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t device, unsigned int *index)
{
    ENTER_DEVICE;
    *index = (unsigned)gpu->index;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t device, unsigned int *minorNumber)
{
    ENTER_DEVICE;
    *minorNumber = (unsigned)gpu->index;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPciInfo(nvmlDevice_t device, nvmlPciInfo_t *pci)
{
    ENTER_DEVICE;
    *pci = (nvmlPciInfo_t){
        .domain = gpu->pci_domain,
        .bus = gpu->pci_bus,
        .device = gpu->pci_device,
        .pciDeviceId = (unsigned)fake_number(gpu, "pci_device_id") << 16 | 0x10de,
    };
    snprintf(pci->busId, sizeof pci->busId, NVML_DEVICE_PCI_BUS_ID_FMT, pci->domain, pci->bus,
             pci->device);
    snprintf(pci->busIdLegacy, sizeof pci->busIdLegacy, NVML_DEVICE_PCI_BUS_ID_LEGACY_FMT,
             pci->domain, pci->bus, pci->device);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor)
{
    ENTER_DEVICE;
    *major = gpu->major;
    *minor = gpu->minor;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeMode(nvmlDevice_t device, nvmlComputeMode_t *mode)
{
    ENTER_DEVICE;
    *mode = (nvmlComputeMode_t)gpu->compute_mode;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory)
{
    ENTER_DEVICE;
    if (fake_number(gpu, "integrated"))
        return NVML_ERROR_NOT_SUPPORTED;
    size_t used = gpu->used + (size_t)fake_number(gpu, "reserved_mib") * FAKE_MIB;
    *memory = (nvmlMemory_t){.total = gpu->memory, .used = used, .free = gpu->memory - used};
    return NVML_SUCCESS;
}

#if FAKE_LEVEL >= 11060
nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory)
{
    ENTER_DEVICE;
    if (memory->version != nvmlMemory_v2)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    if (fake_number(gpu, "integrated"))
        return NVML_ERROR_NOT_SUPPORTED;
    memory->total = gpu->memory;
    memory->used = gpu->used;
    memory->reserved = (size_t)fake_number(gpu, "reserved_mib") * FAKE_MIB;
    memory->free = memory->total - memory->used - memory->reserved;
    return NVML_SUCCESS;
}
#endif

/* Of the real GPUs, only some from Ampere on have MIG. */
nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned int *currentMode,
                                  unsigned int *pendingMode)
{
    ENTER_DEVICE;
    if (!gpu->mig && (gpu->major < 8 || gpu->minor != 0))
        return NVML_ERROR_NOT_SUPPORTED;
    *currentMode = *pendingMode = gpu->mig ? NVML_DEVICE_MIG_ENABLE : NVML_DEVICE_MIG_DISABLE;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned int *count)
{
    ENTER_DEVICE;
    *count = gpu->mig ? FAKE_MAX_INSTANCES : 0;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned int index,
                                                 nvmlDevice_t *migDevice)
{
    ENTER_DEVICE;
    if (!gpu->mig)
        return NVML_ERROR_NOT_SUPPORTED;
    if (index >= FAKE_MAX_INSTANCES)
        return NVML_ERROR_INVALID_ARGUMENT;
    return give_handle((int)index < gpu->instance_count ? &gpu->instances[index] : NULL, migDevice,
                       NVML_ERROR_NOT_FOUND);
}

nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t device, unsigned int *id)
{
    ENTER_DEVICE;
    if (!gpu->parent)
        return NVML_ERROR_NOT_SUPPORTED;
    *id = (unsigned)(gpu - gpu->parent->instances);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceIsMigDeviceHandle(nvmlDevice_t device, unsigned int *isMigDevice)
{
    ENTER_DEVICE;
    *isMigDevice = gpu->parent != NULL;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetDeviceHandleFromMigDeviceHandle(nvmlDevice_t migDevice,
                                                          nvmlDevice_t *device)
{
    const fake_gpu *instance = (fake_gpu *)migDevice;
    ENTER(instance);
    return give_handle(instance ? instance->parent : NULL, device, NVML_ERROR_INVALID_ARGUMENT);
}
