#ifndef GR_REPORT_REDACT_H
#define GR_REPORT_REDACT_H

#include "report/report.h"

/* `text`, which is `report` as text or JSON, without the names of people, their folders and their
 * machines. It never returns what it could not clean: that counts as the arena's running out. */
const char *gr_redact(gr_arena *arena, const gpuready_report *report, const char *text);

#endif
