/* Fake NVML: counters, sensors and events. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nvml/fake_nvml.h"

/* Stores a reading in `*out`, whatever its type, or returns "not supported". */
#define READ(key, out)                        \
    do {                                      \
        long long reading;                    \
        if (!fake_read(gpu, (key), &reading)) \
            return NVML_ERROR_NOT_SUPPORTED;  \
        *(out) = (__typeof__(*(out)))reading; \
    } while (0)

/* A function that gives one reading. */
#define GETTER(name, type, parameter, key)                                 \
    nvmlReturn_t nvmlDeviceGet##name(nvmlDevice_t device, type *parameter) \
    {                                                                      \
        ENTER_DEVICE;                                                      \
        READ(key, parameter);                                              \
        return NVML_SUCCESS;                                               \
    }

GETTER(CurrPcieLinkWidth, unsigned, currLinkWidth, "link_width")
GETTER(MaxPcieLinkWidth, unsigned, maxLinkWidth, "link_width_max")
GETTER(CurrPcieLinkGeneration, unsigned, currLinkGen, "link_generation")
GETTER(MaxPcieLinkGeneration, unsigned, maxLinkGen, "link_generation_max")
GETTER(PcieReplayCounter, unsigned, value, "link_replays")
GETTER(RetiredPagesPendingStatus, nvmlEnableState_t, isPending, "retire_pending")
GETTER(CurrentClocksThrottleReasons, unsigned long long, clocksThrottleReasons, "throttle")
#if FAKE_LEVEL >= 12020
GETTER(CurrentClocksEventReasons, unsigned long long, clocksEventReasons, "throttle")
GETTER(NumaNodeId, unsigned, node, "numa_node")
GETTER(MemoryBusWidth, unsigned, busWidth, "memory_bus_bits")
#endif

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type,
                                       unsigned int *clock)
{
    ENTER_DEVICE;
    READ(type == NVML_CLOCK_MEM ? "memory_clock_mhz" : "clock_mhz", clock);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetEccMode(nvmlDevice_t device, nvmlEnableState_t *current,
                                  nvmlEnableState_t *pending)
{
    ENTER_DEVICE;
    READ("ecc", current);
    *pending = *current;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t errorType,
                                         nvmlEccCounterType_t counterType,
                                         unsigned long long *eccCounts)
{
    ENTER_DEVICE;
    if (errorType >= NVML_MEMORY_ERROR_TYPE_COUNT || counterType >= NVML_ECC_COUNTER_TYPE_COUNT)
        return NVML_ERROR_INVALID_ARGUMENT;
    if (!fake_number(gpu, "ecc"))
        return NVML_ERROR_NOT_SUPPORTED;
    READ(errorType == NVML_MEMORY_ERROR_TYPE_CORRECTED ? "ecc_corrected" : "ecc_uncorrected",
         eccCounts);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t device, unsigned int *corrRows,
                                       unsigned int *uncRows, unsigned int *isPending,
                                       unsigned int *failureOccurred)
{
    ENTER_DEVICE;
    if (gpu->major < 8 || gpu->parent || gpu->instance_count > 0)
        return NVML_ERROR_NOT_SUPPORTED;
    READ("remapped_corrected", corrRows);
    READ("remapped_uncorrected", uncRows);
    READ("remap_pending", isPending);
    READ("remap_failed", failureOccurred);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetRetiredPages(nvmlDevice_t device, nvmlPageRetirementCause_t cause,
                                       unsigned int *pageCount, unsigned long long *addresses)
{
    ENTER_DEVICE;
    unsigned room = *pageCount;
    READ(cause == NVML_PAGE_RETIREMENT_CAUSE_DOUBLE_BIT_ECC_ERROR ? "retired_double_bit"
                                                                  : "retired_single_bit",
         pageCount);
    if (*pageCount > room)
        return NVML_ERROR_INSUFFICIENT_SIZE;
    for (unsigned i = 0; i < *pageCount; i++)
        addresses[i] = (i + 1ULL) << 16;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensorType,
                                      unsigned int *temp)
{
    ENTER_DEVICE;
    if (sensorType != NVML_TEMPERATURE_GPU)
        return NVML_ERROR_INVALID_ARGUMENT;
    READ("temperature", temp);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTemperatureThreshold(nvmlDevice_t device,
                                               nvmlTemperatureThresholds_t thresholdType,
                                               unsigned int *temp)
{
    static const char *const keys[] = {
        [NVML_TEMPERATURE_THRESHOLD_SHUTDOWN] = "temperature_shutdown",
        [NVML_TEMPERATURE_THRESHOLD_SLOWDOWN] = "temperature_slowdown",
        [NVML_TEMPERATURE_THRESHOLD_MEM_MAX] = "memory_temperature_max",
        [NVML_TEMPERATURE_THRESHOLD_GPU_MAX] = "temperature_max",
    };
    ENTER_DEVICE;
    if (thresholdType >= GR_COUNT(keys))
        return NVML_ERROR_NOT_SUPPORTED;
    READ(keys[thresholdType], temp);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *utilization)
{
    ENTER_DEVICE;
    if (gpu->mig || gpu->parent)
        return NVML_ERROR_NOT_SUPPORTED;
    READ("utilization", &utilization->gpu);
    utilization->memory = utilization->gpu;
    return NVML_SUCCESS;
}

/* `type` is "C" or "G". Each row of the list is [id, types, MiB or null]. */
static nvmlReturn_t list_processes(const fake_gpu *gpu, const char *type, unsigned *count,
                                   nvmlProcessInfo_t *infos)
{
    unsigned room = *count;
    size_t i;
    json_t *row;
    *count = 0;
    json_array_foreach (json_object_get(gpu->description, "process_list"), i, row) {
        const json_t *mib = json_array_get(row, 2);
        if (strstr(json_string_value(json_array_get(row, 1)), type) && (*count)++ < room)
            infos[*count - 1] = (nvmlProcessInfo_t){
                (unsigned)json_integer_value(json_array_get(row, 0)),
                json_is_null(mib) ? ~0ULL : (unsigned long long)json_integer_value(mib) * FAKE_MIB,
                ~0U, ~0U};
    }
    return *count > room ? NVML_ERROR_INSUFFICIENT_SIZE : NVML_SUCCESS;
}

/* Driver 470 has the second version, whose rows are laid out the same. */
#if FAKE_LEVEL < 11060
#undef nvmlDeviceGetComputeRunningProcesses
#define nvmlDeviceGetComputeRunningProcesses nvmlDeviceGetComputeRunningProcesses_v2
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned int *infoCount,
                                                  nvmlProcessInfo_t *infos);
#undef nvmlDeviceGetGraphicsRunningProcesses
#define nvmlDeviceGetGraphicsRunningProcesses nvmlDeviceGetGraphicsRunningProcesses_v2
nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses(nvmlDevice_t device, unsigned int *infoCount,
                                                   nvmlProcessInfo_t *infos);
#endif
nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses(nvmlDevice_t device, unsigned int *infoCount,
                                                   nvmlProcessInfo_t *infos)
{
    ENTER_DEVICE;
    return list_processes(gpu, "G", infoCount, infos);
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned int *infoCount,
                                                  nvmlProcessInfo_t *infos)
{
    ENTER_DEVICE;
    if (json_is_array(json_object_get(gpu->description, "process_list")))
        return list_processes(gpu, "C", infoCount, infos);
    unsigned room = *infoCount;
    READ("processes", infoCount);
    if (*infoCount > room)
        return NVML_ERROR_INSUFFICIENT_SIZE;
    for (unsigned i = 0; i < *infoCount; i++)
        infos[i] = (nvmlProcessInfo_t){(unsigned)fake_number(gpu, "process_id") + i,
                                       gpu->used / *infoCount, ~0U, ~0U};
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int valuesCount,
                                      nvmlFieldValue_t *values)
{
    ENTER_DEVICE;
    for (nvmlFieldValue_t *field = values; field < values + valuesCount; field++) {
        char key[16];
        long long value;
        snprintf(key, sizeof key, "%u", field->fieldId);
        field->nvmlReturn = fake_read(gpu, key, &value) ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
        if (fake_nvml_refusal(gpu, key))
            field->nvmlReturn = fake_nvml_refusal(gpu, key);
        field->value.ullVal = ~0ULL; /* shows up a reader that ignores the type */
        if (field->fieldId == NVML_FI_DEV_MEMORY_TEMP ||
            field->fieldId == NVML_FI_DEV_GET_GPU_RECOVERY_ACTION) {
            field->valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
            field->value.uiVal = (unsigned)value;
        } else {
            field->valueType = NVML_VALUE_TYPE_UNSIGNED_LONG_LONG;
            field->value.ullVal = (unsigned long long)value;
        }
    }
    return NVML_SUCCESS;
}

#if FAKE_LEVEL >= 12040
nvmlReturn_t nvmlDeviceGetGpuFabricInfo(nvmlDevice_t device, nvmlGpuFabricInfo_t *gpuFabricInfo)
{
    ENTER_DEVICE;
    READ("fabric_state", &gpuFabricInfo->state);
    READ("fabric_status", &gpuFabricInfo->status);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetGpuFabricInfoV(nvmlDevice_t device, nvmlGpuFabricInfoV_t *gpuFabricInfo)
{
    ENTER_DEVICE;
    if (gpuFabricInfo->version != nvmlGpuFabricInfo_v2 &&
        gpuFabricInfo->version != nvmlGpuFabricInfo_v3)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    READ("fabric_state", &gpuFabricInfo->state);
    READ("fabric_status", &gpuFabricInfo->status);
    return NVML_SUCCESS;
}
#endif

struct nvmlEventSet_st {
    fake_gpu_set watched;
};

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t *set)
{
    ENTER(NULL);
    *set = fake_zeroed(sizeof **set);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetFree(nvmlEventSet_t set)
{
    ENTER(NULL);
    free(set);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetSupportedEventTypes(nvmlDevice_t device, unsigned long long *eventTypes)
{
    ENTER_DEVICE;
    *eventTypes = nvmlEventTypeXidCriticalError;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long eventTypes,
                                      nvmlEventSet_t set)
{
    ENTER_DEVICE;
    if (eventTypes != nvmlEventTypeXidCriticalError || gpu->parent)
        return NVML_ERROR_NOT_SUPPORTED;
    set->watched |= fake_set_of(gpu);
    return NVML_SUCCESS;
}

static bool take_xid(fake_gpu *gpu, unsigned instance, nvmlEventData_t *data)
{
    json_t *xids =
        json_object_get((instance == ~0U ? gpu : &gpu->instances[instance])->description, "xids");
    if (json_array_size(xids) == 0)
        return false;
    *data = (nvmlEventData_t){(nvmlDevice_t)gpu, nvmlEventTypeXidCriticalError,
                              (unsigned long long)json_integer_value(json_array_get(xids, 0)),
                              instance, ~0U};
    json_array_remove(xids, 0);
    return true;
}

static nvmlReturn_t take_event(const char *function, nvmlEventSet_t set, nvmlEventData_t *data)
{
    nvmlReturn_t result = fake_nvml_enter(function, NULL);
    FAKE_LOCKED;
    for (int i = 0; result == NVML_SUCCESS && i < fake_gpu_count(); i++) {
        fake_gpu *gpu = fake_gpu_at(i);
        if (!(set->watched & fake_set_of(gpu)))
            continue;
        for (int instance = -1; instance < gpu->instance_count; instance++)
            if (take_xid(gpu, (unsigned)instance, data))
                return NVML_SUCCESS;
    }
    return result == NVML_SUCCESS ? NVML_ERROR_TIMEOUT : result;
}

nvmlReturn_t nvmlEventSetWait(nvmlEventSet_t set, nvmlEventData_t *data, unsigned int timeoutms)
{
    nvmlReturn_t result = take_event(__func__, set, data);
    if (result == NVML_ERROR_TIMEOUT)
        fake_sleep(timeoutms);
    return result;
}
