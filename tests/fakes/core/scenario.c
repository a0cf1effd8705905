/* Reads the scenario from the environment. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/core.h"

#define VARIABLE "GPUREADY_FAKE"

#ifndef FAKE_VIRTUAL_MEMORY
#define FAKE_VIRTUAL_MEMORY "true"
#endif

/* A healthy GPU. These are also all the keys that a description may have. */
static const char default_gpu[] =
    "{\"name\": \"NVIDIA A100-SXM4-40GB\", \"capability\": \"8.0\", "
    " \"arch\": \"gfx90a:sramecc+:xnack-\","
    " \"uuid\": null, \"pci\": null, \"pci_device_id\": 8368, \"memory_mib\": 1024,"
    " \"used_mib\": 0, \"compute_mode\": \"default\", \"processes\": 0, \"mig\": null,"
    " \"unlisted\": false, \"kernel_ms\": null, \"reserved_mib\": 0, \"process_id\": 4000000,"
    " \"lost\": false, \"integrated\": false, \"watchdog\": false, "
    " \"peer_access\": true, \"virtual_memory\": " FAKE_VIRTUAL_MEMORY ","
    " \"memory_pools\": true, \"multiprocessors\": 4, \"clock_mhz\": 1410,"
    " \"memory_clock_mhz\": 1215, \"memory_bus_bits\": 5120, \"copy_mb_per_s\": null,"
    " \"ecc\": true, \"ecc_corrected\": 0, \"ecc_uncorrected\": 0, \"remapped_corrected\": 0,"
    " \"remapped_uncorrected\": 0, \"remap_pending\": false, \"remap_failed\": false,"
    " \"retired_single_bit\": null, \"retired_double_bit\": null, \"retire_pending\": null,"
    " \"throttle\": 0, \"temperature\": 40, \"temperature_max\": 85, \"temperature_slowdown\": 89,"
    " \"temperature_shutdown\": 92, \"memory_temperature_max\": 95, \"utilization\": 0,"
    " \"link_width\": 16, \"link_width_max\": 16, \"link_generation\": 4,"
    " \"link_generation_max\": 4, \"link_replays\": 0, \"fabric_state\": 0, \"fabric_status\": 0,"
    " \"process_list\": null, \"numa_node\": null, \"refusals\": {},"
    " \"fields\": {}, \"xids\": []}";

static json_t *scenario;
static fake_gpu gpus[FAKE_MAX_GPUS];
static int gpu_count;

static json_t *parse(const char *text)
{
    json_error_t error;
    json_t *parsed = json_loads(text, 0, &error);
    if (!json_is_object(parsed))
        fake_abort("not a JSON object (%s): %s", error.text, text);
    return parsed;
}

static void check_keys(json_t *object, const char *known)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        char word[64];
        snprintf(word, sizeof word, " %s ", key);
        if (!strstr(known, word))
            fake_abort("unknown key \"%s\"; there are:%s", key, known);
    }
}

static json_t *overlay(const json_t *base, json_t *changes)
{
    json_t *merged = json_deep_copy(base);
    json_object_update(merged, changes);
    if (json_object_size(merged) != json_object_size(base))
        fake_abort("a GPU has an unknown key: %s", json_dumps(changes, 0));
    return merged;
}

static void read_uuid(fake_gpu *gpu, int instance)
{
    const char *given = fake_text(gpu, "uuid");
    if (given)
        snprintf(gpu->uuid, sizeof gpu->uuid, "%s", given);
    else
        snprintf(gpu->uuid, sizeof gpu->uuid, "%s-fa4e%02x%02x-1111-2222-3333-444455556666",
                 gpu->parent ? "MIG" : "GPU", instance & 0xff, gpu->index & 0xff);

    const char *digits = gpu->uuid + strlen("GPU-");
    for (size_t i = 0; i < sizeof gpu->uuid_bytes; i++, digits += 2) {
        digits += *digits == '-';
        if (!isxdigit((unsigned char)digits[0]) ||
            sscanf(digits, "%2hhx", &gpu->uuid_bytes[i]) != 1)
            fake_abort("malformed UUID %s", gpu->uuid);
    }
}

static int read_compute_mode(const char *mode)
{
    if (strcmp(mode, "prohibited") == 0)
        return FAKE_MODE_PROHIBITED;
    if (strcmp(mode, "exclusive") == 0)
        return FAKE_MODE_EXCLUSIVE;
    if (strcmp(mode, "default") != 0)
        fake_abort("unknown compute mode %s", mode);
    return FAKE_MODE_DEFAULT;
}

static void read_gpu(fake_gpu *gpu, int instance)
{
    read_uuid(gpu, instance);
    const char *pci = fake_text(gpu, "pci");
    gpu->pci_bus = (unsigned)gpu->index + 1;
    if (pci && sscanf(pci, "%x:%x:%x", &gpu->pci_domain, &gpu->pci_bus, &gpu->pci_device) != 3)
        fake_abort("malformed PCI address %s", pci);
    const char *capability = fake_text(gpu, "capability");
    if (!capability || sscanf(capability, "%d.%d", &gpu->major, &gpu->minor) != 2)
        fake_abort("a capability is text, such as \"8.6\"");
    gpu->compute_mode = read_compute_mode(fake_text(gpu, "compute_mode"));
    gpu->memory = (size_t)fake_number(gpu, "memory_mib") * FAKE_MIB;
    gpu->used = (size_t)fake_number(gpu, "used_mib") * FAKE_MIB;
}

static void read_instances(fake_gpu *gpu)
{
    json_t *list = json_object_get(gpu->description, "mig");
    gpu->mig = json_is_array(list);
    gpu->instance_count = (int)json_array_size(list);
    if (gpu->instance_count > FAKE_MAX_INSTANCES)
        fake_abort("a GPU has at most %d MIG instances", FAKE_MAX_INSTANCES);
    gpu->instances = fake_zeroed(FAKE_MAX_INSTANCES * sizeof *gpu->instances);
    json_object_set_new(gpu->description, "uuid", json_null()); /* not inherited */
    for (int i = 0; i < gpu->instance_count; i++) {
        gpu->instances[i] = (fake_gpu){
            .index = gpu->index,
            .parent = gpu,
            .description = overlay(gpu->description, json_array_get(list, (size_t)i)),
        };
        read_gpu(&gpu->instances[i], i + 1);
    }
}

static void read_gpus(const json_t *list)
{
    gpu_count = (int)(json_is_integer(list) ? (size_t)json_integer_value(list)
                      : list                ? json_array_size(list)
                                            : 1);
    if (gpu_count > FAKE_MAX_GPUS)
        fake_abort("a scenario has at most %d GPUs", FAKE_MAX_GPUS);
    json_t *defaults = parse(default_gpu);
    for (int i = 0; i < gpu_count; i++) {
        gpus[i] = (fake_gpu){.index = i,
                             .description = overlay(defaults, json_array_get(list, (size_t)i))};
        read_gpu(&gpus[i], 0);
        read_instances(&gpus[i]);
    }
    json_decref(defaults);
}

const json_t *fake_scenario(void)
{
    FAKE_LOCKED;
    if (scenario)
        return scenario;
    const char *text = getenv(VARIABLE);
    scenario = parse(text ? text : "{}");
    check_keys(scenario, " driver cuda hip nccl gpus faults log abort_on_leak ");
    read_gpus(json_object_get(scenario, "gpus"));
    size_t i;
    json_t *fault;
    json_array_foreach (json_object_get(scenario, "faults"), i, fault)
        fake_arm_fault(fault);
    return scenario;
}

static void forget_scenario(void)
{
    for (int i = 0; i < gpu_count; i++) {
        for (int j = 0; j < gpus[i].instance_count; j++)
            json_decref(gpus[i].instances[j].description);
        free(gpus[i].instances);
        json_decref(gpus[i].description);
    }
    json_decref(scenario);
    scenario = NULL;
}

void fake_gpu_set_scenario(const char *json)
{
    FAKE_LOCKED;
    fake_gpu_clear_faults();
    forget_scenario();
    setenv(VARIABLE, json, 1);
    fake_scenario();
}

const char *fake_driver_version(const char *otherwise)
{
    const char *version = json_string_value(json_object_get(fake_scenario(), "driver"));
    return version ? version : otherwise;
}

int fake_level(const char *key, int otherwise)
{
    const json_t *level = json_object_get(fake_scenario(), key);
    if (level && !json_is_integer(level))
        fake_abort("\"%s\" is a number, as the driver gives it", key);
    return level ? (int)json_integer_value(level) : otherwise;
}

int fake_gpu_count(void)
{
    fake_scenario();
    return gpu_count;
}

fake_gpu *fake_gpu_at(int index)
{
    return index >= 0 && index < fake_gpu_count() ? &gpus[index] : NULL;
}

const char *fake_text(const fake_gpu *gpu, const char *key)
{
    return json_string_value(json_object_get(gpu->description, key));
}

bool fake_read(const fake_gpu *gpu, const char *key, long long *value)
{
    FAKE_LOCKED;
    json_t *entry = json_object_get(gpu->description, key);
    if (!entry)
        entry = json_object_get(json_object_get(gpu->description, "fields"), key);
    const json_t *now = json_is_array(entry) ? json_array_get(entry, 0) : entry;
    bool supported = now && !json_is_null(now);
    *value = json_is_true(now) ? 1 : json_integer_value(now);
    if (json_array_size(entry) > 1)
        json_array_remove(entry, 0);
    return supported;
}

long long fake_number(const fake_gpu *gpu, const char *key)
{
    long long value;
    fake_read(gpu, key, &value);
    return value;
}
