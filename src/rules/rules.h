/* The rules, one file for each area. Each adds findings to the inquiry; judge.c weighs them. */
#ifndef GR_RULES_RULES_H
#define GR_RULES_RULES_H

#include "facts/frameworks.h"
#include "rules/inquiry.h"
#include "rules/situation.h"

/* About the machine. */
void gr_judge_hardware(gr_inquiry *inquiry);
void gr_judge_driver_presence(gr_inquiry *inquiry);
void gr_judge_driver_health(gr_inquiry *inquiry);
void gr_judge_access(gr_inquiry *inquiry);
void gr_judge_occupancy(gr_inquiry *inquiry);

/* About one framework's build. The first returns whether it is one for this machine's GPUs. */
bool gr_judge_build_kind(gr_inquiry *inquiry, const gr_build *build);
void gr_judge_build_fit(gr_inquiry *inquiry, const gr_build *build);
void gr_judge_libraries(gr_inquiry *inquiry, const gr_build *build);
void gr_judge_packages(gr_inquiry *inquiry, const gr_build *build);

/* About half-installed packages, after the builds. `asked` is the user's framework, or NULL. */
void gr_judge_integrity(gr_inquiry *inquiry, const char *asked);

/* About what programs said, in a paste or a log. These come last, and add what the facts alone did
 * not show. A message that is often only a consequence gives no more than a probable cause. */
void gr_judge_plain_symptoms(gr_inquiry *inquiry);
void gr_judge_machine_symptoms(gr_inquiry *inquiry);
void gr_judge_access_symptoms(gr_inquiry *inquiry);
void gr_judge_build_symptoms(gr_inquiry *inquiry);
void gr_judge_program_symptoms(gr_inquiry *inquiry);

/* The step that registers an OpenCL runtime for this machine's GPUs. */
void gr_suggest_opencl_runtime(const gr_inquiry *inquiry, gr_finding *finding);

/* For when no rule found an error: adds an `unknown` finding unless the facts prove readiness. */
gpuready_verdict gr_judge_proof(gr_inquiry *inquiry);

/* The steps that install a driver for this machine's NVIDIA GPUs, no older than `oldest` (or NULL).
 * False, with no step, if a GPU is too old for any such driver. */
bool gr_suggest_driver(gr_inquiry *inquiry, gr_finding *finding, const char *oldest);

/* What Windows' Device Manager says. True if that explains why no GPU of the vendor works. */
bool gr_judge_adapters(gr_inquiry *inquiry);
/* False if no framework could be installed into this Python. */
bool gr_judge_windows_python(gr_inquiry *inquiry);

#endif
