/* Loading and launching kernels; portable.h is for writing them.
 * The conventions at the top of device.h apply. */
#ifndef GPUREADY_KERNEL_H
#define GPUREADY_KERNEL_H

#include <gpuready/memory.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum gpuready_code_kind {
    /* Text that ends in NUL, compiled on loading by OpenCL, hipRTC or, if it is installed, NVRTC.
     * It may include <gpuready/portable.h> and nothing else, or be in the vendor's own language. */
    GPUREADY_CODE_SOURCE = 0,
    /* For the CPU: an array of pointers made by GPUREADY_HOST_KERNEL() that ends in NULL, and
     * outlives the module. If it is given, launches on every back end are checked against it. */
    GPUREADY_CODE_HOST = 1,
    /* PTX that ends in NUL, a cubin or a fatbin. CUDA prefers it to source. */
    GPUREADY_CODE_CUDA = 2,
    /* A code object. HIP prefers it to source. */
    GPUREADY_CODE_HIP = 3
} gpuready_code_kind;

/* One form of a set of kernels. */
typedef struct gpuready_code {
    gpuready_code_kind kind;
    const void *data;
} gpuready_code;

typedef struct gpuready_module gpuready_module;
typedef struct gpuready_kernel gpuready_kernel;

/* Loads whichever of the `count` forms suits the device. Blocks while it is compiled. Fails with
 * GPUREADY_ERR_UNSUPPORTED if none suits, and with GPUREADY_ERR_COMPILE and the start of the
 * compiler's log if the code is refused. */
GPUREADY_API GPUREADY_MUST_USE gpuready_status gpuready_module_load(gpuready_device *device,
                                                                    const gpuready_code *forms,
                                                                    size_t count,
                                                                    gpuready_module **module,
                                                                    gpuready_error *err);

/* Borrows the caller's CUmodule, hipModule_t or built cl_program, which must belong to
 * gpuready_device_native() and outlive the wrapper. Its launches are checked only by the driver.
 * The CPU has no such handles: GPUREADY_ERR_UNSUPPORTED. */
GPUREADY_API GPUREADY_MUST_USE gpuready_status gpuready_module_wrap(gpuready_device *device,
                                                                    void *native,
                                                                    gpuready_module **module,
                                                                    gpuready_error *err);

/* The CUmodule, hipModule_t or cl_program, borrowed while the module is loaded; NULL on the CPU. */
GPUREADY_API void *gpuready_module_native(gpuready_module *module);

/* Waits for the device's queued work, unloads, and clears `*module`; NULL and a NULL handle are
 * fine. */
GPUREADY_API void gpuready_module_unload(gpuready_module **module);

/* Finds a kernel, which is borrowed while the module is loaded, or fails with
 * GPUREADY_ERR_NOT_FOUND. */
GPUREADY_API GPUREADY_MUST_USE gpuready_status gpuready_module_kernel(gpuready_module *module,
                                                                      const char *name,
                                                                      gpuready_kernel **kernel,
                                                                      gpuready_error *err);

/* The CUfunction, hipFunction_t or cl_kernel, borrowed, for launches that this header cannot
 * express; NULL on the CPU. */
GPUREADY_API void *gpuready_kernel_native(gpuready_kernel *kernel);

#define GPUREADY_MAX_ARGUMENTS 32

/* A buffer, which the kernel sees as a pointer to its first item, or else a value.
 * The fields of the other kind must be NULL and 0. A pointer of the caller's own may be a value,
 * but a cl_mem must be wrapped as a buffer. */
typedef struct gpuready_argument {
    const gpuready_buffer *buffer;
    const void *value;
    size_t size;
} gpuready_argument;

/* Initialisers. A variable must have exactly the parameter's type; it is copied by the launch. */
/* clang-format off */
#define GPUREADY_BUFFER_ARGUMENT(buffer) {(buffer), NULL, 0}
#define GPUREADY_VALUE_ARGUMENT(variable) {NULL, &(variable), sizeof(variable)}
/* clang-format on */

/* Queues `groups` groups of `group_size` work-items each. Does not block.
 * 0 groups means enough to fill the device, and a size of 0 means the largest power of two, up to
 * 256, that the kernel allows. On the CPU a group has one work-item, whatever is asked for.
 * A NULL stream is that of the first buffer among the arguments or, if there is none, the default
 * stream of the kernel's device. */
GPUREADY_API GPUREADY_MUST_USE gpuready_status gpuready_kernel_launch(
    gpuready_kernel *kernel, uint32_t groups, uint32_t group_size,
    const gpuready_argument *arguments, size_t count, gpuready_stream *stream, gpuready_error *err);

#ifdef __cplusplus
}
#endif

#endif
