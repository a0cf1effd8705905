/* Options that replace a machine's facts, for login nodes and image builds. */
#ifndef GR_DIAGNOSIS_WHAT_IF_H
#define GR_DIAGNOSIS_WHAT_IF_H

#include "diagnosis/options.h"
#include "tables/tables.h"

/* Do the options describe a system other than the one in `facts`? */
bool gr_supposes_other_system(const gpuready_options *options, const gr_tables *tables,
                              const gr_facts *facts);

/* Do they leave anything to learn from that machine's own hardware? */
bool gr_needs_own_hardware(const gpuready_options *options, const gr_facts *facts);

/* Fails with GPUREADY_ERR_ARGUMENT for a GPU that the tables do not know. */
gpuready_status gr_apply_what_if(const gpuready_options *options, const gr_tables *tables,
                                 gr_facts *facts, gpuready_error *err);

#endif
