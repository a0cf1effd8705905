/* TOML, read into the same values as JSON. */
#ifndef GR_FORMATS_TOML_H
#define GR_FORMATS_TOML_H

#include <jansson.h>

#include "base/arena.h"

/* The document as an object, which the caller releases with json_decref. Dates, times, inf and nan,
 * which JSON lacks, become null.
 *
 * NULL if the text is not TOML, nests more than 64 levels deep, or exhausts the arena. `problem`,
 * which may be NULL, is then set to words such as "line 3: expected '='". */
json_t *gr_toml_parse(gr_arena *arena, gr_span text, const char **problem);

/* The value at `keys`, such as "tool.uv.pip", or NULL. `table` may be NULL. */
json_t *gr_toml_find(json_t *table, const char *keys);

#endif
