/* Shared by the files of the fake NVML. A device handle is a fake_gpu. */
#ifndef TESTS_FAKES_NVML_FAKE_NVML_H
#define TESTS_FAKES_NVML_FAKE_NVML_H

#include <nvml.h>

#include "core/core.h"

/* Fails before nvmlInit, and for a lost GPU. `gpu` may be NULL. */
nvmlReturn_t fake_nvml_enter(const char *function, const fake_gpu *gpu);

/* The code that the GPU's "refusals" give for a function or a field's id; else NVML_SUCCESS. */
nvmlReturn_t fake_nvml_refusal(const fake_gpu *gpu, const char *name);

/* Starts a function: acts out its faults, then holds the lock. */
#define ENTER(gpu)                                           \
    nvmlReturn_t entered = fake_nvml_enter(__func__, (gpu)); \
    if (entered != NVML_SUCCESS)                             \
        return entered;                                      \
    FAKE_LOCKED

/* Starts a function whose parameter `device` is a handle, and declares `gpu`. */
#define ENTER_DEVICE                    \
    fake_gpu *gpu = (fake_gpu *)device; \
    ENTER(gpu);                         \
    if (!gpu)                           \
    return NVML_ERROR_INVALID_ARGUMENT

#endif
