/* Whether a GPU's health counters could be read. */
#ifndef GR_FACTS_READINGS_H
#define GR_FACTS_READINGS_H

#include "facts/facts.h"

/* The error that kept some of them unread, be it the GPU's own or NVML's as a whole; unknown if
 * there was none. A counter that is not supported, or a missing NVML, is no such error. */
gr_fact gr_failed_reading(const gr_facts *facts, const gr_gpu *gpu);

#endif
