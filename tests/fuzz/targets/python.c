/* What Python's installers write: metadata, lists of files, and conda's requirements and plans. */
#include "fix/conda_plan.h"
#include "formats/python/conda.h"
#include "formats/python/version.h"
#include "fuzz.h"

static void check_requirement(gr_arena *arena, const gr_requirement *requirement,
                              const char *version)
{
    gr_marker_values values = gr_marker_values_for(arena, "3.12.1", "linux", "x86_64");
    gr_marker_holds(arena, requirement->marker, &values, "cuda");
    gr_version_satisfies(version, requirement->specifier);
    gr_specifiers_are_disjoint(requirement->specifier, ">=2,<3");
    REQUIRE(requirement->name[0], NULL);
}

void fuzz(gr_arena *arena, gr_span input)
{
    gr_metadata metadata = gr_parse_metadata(arena, input);
    gr_parse_egg_requirements(arena, input, &metadata);
    GR_EACH (const gr_requirement, requirement, metadata.requirements)
        check_requirement(arena, requirement, metadata.version);

    gr_conda_changes changes = {0};
    gr_read_conda_plan(arena, input, &changes);

    gr_span rest = input, line, build;
    gr_requirement requirement;
    gr_package_version version;
    while (gr_span_take_line(&rest, &line)) {
        if (gr_parse_conda_requirement(arena, line, &requirement, &build))
            check_requirement(arena, &requirement, "2.7.0");
        if (gr_parse_package_version(line, &version))
            REQUIRE(gr_package_version_order(&version, &version) == 0, NULL);
    }
    gr_recorded_file file;
    while (gr_take_recorded_file(&input, &file))
        gr_is_needed_to_run(file);
}
