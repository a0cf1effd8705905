#ifndef GR_DIAGNOSIS_OPTIONS_H
#define GR_DIAGNOSIS_OPTIONS_H

#include <gpuready/diagnose.h>

#include "os/files.h"

enum {
    GR_OPTION_COUNT = GPUREADY_OPTION_STRICT + 1
};

struct gpuready_options {
    gr_arena arena;
    const char *values[GR_OPTION_COUNT];       /* checked, and in their usual spelling; or NULL */
    gr_names gpus, devices, hosts, host_files; /* those that are lists */
};

/* Never NULL: the defaults stand in. */
const gpuready_options *gr_options_or_defaults(const gpuready_options *options);

/* The value of an option that is in seconds. */
uint64_t gr_option_ms(const gpuready_options *options, gpuready_option option, uint64_t otherwise);

/* The value of an option that is a count. */
size_t gr_option_number(const gpuready_options *options, gpuready_option option, size_t otherwise);

/* Everything but the lists. */
gpuready_status gr_options_copy(const gpuready_options *options, gpuready_options **copy,
                                gpuready_error *err);

#endif
