/* conda's way of writing requirements, translated into Python's. */
#ifndef GR_FORMATS_PYTHON_CONDA_H
#define GR_FORMATS_PYTHON_CONDA_H

#include "formats/python/requirement.h"

/* Reads "pytorch >=2.5,<2.6 cuda*", or "pytorch=2.5.1=cuda*" as a command line has it. The pattern
 * of the build goes to `build`, and is empty if there is none. Alternatives stay apart by "|". */
bool gr_parse_conda_requirement(gr_arena *arena, gr_span text, gr_requirement *requirement,
                                gr_span *build);

#endif
