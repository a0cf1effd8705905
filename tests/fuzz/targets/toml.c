/* TOML documents. */
#include "formats/toml.h"
#include "fuzz.h"

void fuzz(gr_arena *arena, gr_span input)
{
    const char *problem = NULL;
    json_t *document = gr_toml_parse(arena, input, &problem);
    REQUIRE(document ? json_is_object(document) && !problem : problem && problem[0], problem);
    /* Jansson refuses to write text that is not UTF-8. */
    REQUIRE(!document || json_dumpb(document, NULL, 0, 0) > 0, NULL);
    json_decref(document);
}
