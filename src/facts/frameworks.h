/* The frameworks that we judge, and the packages and variables that bear on them. */
#ifndef GR_FACTS_FRAMEWORKS_H
#define GR_FACTS_FRAMEWORKS_H

#include "formats/python/requirement.h"

typedef struct gr_framework {
    const char *name;  /* its import name, as in options and reports */
    const char *title; /* for people */
    /* The arguments that make Python describe it, in quotes that every shell reads alike. */
    const char *self_check;
    /* The distributions that can hold its files, spaced; a final * stands for any ending. */
    const char *distributions;
    /* The NVIDIA libraries that its CUDA wheels bring and whose wheels for CUDA 11, 12 and 13 all
     * install the same files; spaced. */
    const char *shared_libraries;
    bool always_brings_libraries; /* on Linux; otherwise only with an extra, as jax[cuda12] */
    /* If so, its toolkit says which GPUs it can use, and no list of kernels does. */
    bool compiles_as_it_runs;
} gr_framework;

/* In the order in which one is picked to decide the verdict. Ends with a NULL name. */
extern const gr_framework gr_frameworks[];

/* NULL if there is none. */
const gr_framework *gr_find_framework(const char *name);
const gr_framework *gr_framework_of_distribution(const char *distribution);

/* Sources keep only these, so that a report is short and holds no unrelated secrets. */
bool gr_package_matters(const char *normalised_name);
bool gr_variable_matters(const char *name);

#endif
