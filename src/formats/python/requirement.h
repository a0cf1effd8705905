/* One requirement of a Python package, as PEP 508 writes it. */
#ifndef GR_FORMATS_PYTHON_REQUIREMENT_H
#define GR_FORMATS_PYTHON_REQUIREMENT_H

#include "base/names.h"

/* The parts of `Torch[opt] (>=2.4, <3); sys_platform == "linux"`. */
typedef struct gr_requirement {
    const char *name;      /* normalised */
    gr_names extras;       /* normalised */
    const char *specifier; /* without spaces; "" if any version will do, or if it gives a URL */
    const char *marker;    /* NULL if it always applies */
} gr_requirement;

typedef GR_LIST(gr_requirement) gr_requirements;

/* False if `text` does not start with a package's name. */
bool gr_parse_requirement(gr_arena *arena, gr_span text, gr_requirement *requirement);

/* Lower case, with "-" for each run of "-", "_" and ".", as Python's packaging rules have it. */
const char *gr_normalise_package_name(gr_arena *arena, gr_span name);

#endif
