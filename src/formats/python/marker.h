/* Environment markers: the conditions under which a requirement applies (PEP 508). */
#ifndef GR_FORMATS_PYTHON_MARKER_H
#define GR_FORMATS_PYTHON_MARKER_H

#include "base/arena.h"
#include "base/version.h"

/* What a marker can ask about. NULL stands for unknown. */
typedef struct gr_marker_values {
    const char *python_version, *python_full_version;
    const char *os_name, *sys_platform, *platform_system, *platform_machine;
    const char *implementation_name, *platform_python_implementation;
} gr_marker_values;

/* The values of CPython `python` ("3.12.1") under `os` (linux, windows, macos) on `processor`
 * (x86_64, aarch64). Any of the three may be NULL. */
gr_marker_values gr_marker_values_for(gr_arena *arena, const char *python, const char *os,
                                      const char *processor);

/* Does `marker` hold when `extra` was asked for? A NULL marker always holds, and a NULL extra means
 * none. GR_MAYBE if the marker is invalid, or if the answer depends on an unknown value. */
gr_answer gr_marker_holds(gr_arena *arena, const char *marker, const gr_marker_values *values,
                          const char *extra);

#endif
