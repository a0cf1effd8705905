/* Is the framework installed whole: its libraries, its companions, and one copy of its files? */
#include <string.h>

#include "base/text.h"
#include "formats/python/version.h"
#include "os/files.h"
#include "rules/rules.h"

enum {
    MOST_NAMED = 4
};

static bool belongs_to(const gr_needed_library *library, const gr_build *build)
{
    return gr_known(library->name) && gr_is(library->framework, build->framework.text);
}

static bool is_missing(const gr_needed_library *library)
{
    return gr_absent(library->path);
}

/* Its wheel is installed, but the build does not tell the loader to look there. */
static bool is_out_of_reach(const gr_needed_library *library)
{
    return gr_unknown(library->path) && gr_known(library->shadows);
}

/* "PyTorch 2.4.1 needs a, b", about the libraries that are `wanted`; NULL if there are none. */
static gr_finding *conclude_needs(gr_inquiry *inquiry, const gr_build *build, gr_weight weight,
                                  bool (*wanted)(const gr_needed_library *))
{
    gr_text names = {inquiry->arena};
    size_t count = 0;
    GR_EACH (const gr_needed_library, library, inquiry->facts->libraries)
        if (belongs_to(library, build) && wanted(library) && count++ < MOST_NAMED)
            gr_text_join(&names, ", ", library->name.text);
    if (!count)
        return NULL;
    if (count > MOST_NAMED)
        gr_text_format(&names, " and %zu more", count - MOST_NAMED);
    return gr_conclude(inquiry, GR_CAUSE_MISSING_LIBRARY, weight, "%s needs %s",
                       gr_build_title(inquiry->facts, build), gr_text_string(&names));
}

static void judge_missing(gr_inquiry *inquiry, const gr_build *build)
{
    gr_finding *finding = conclude_needs(inquiry, build, GR_ERROR, is_missing);
    if (!finding)
        return;
    const char *damage = NULL;
    bool lacks_runtime = false, lacks_others = false;
    GR_EACH (const gr_needed_library, library, inquiry->facts->libraries) {
        if (!belongs_to(library, build) || !is_missing(library))
            continue;
        gr_cite(finding, &library->path);
        *(gr_is(library->package, GR_VISUAL_CPP_PACKAGE) ? &lacks_runtime : &lacks_others) = true;
        if (!damage && gr_starts_with(library->path.source, "cannot read "))
            damage = library->path.source;
    }
    finding->message =
        gr_format(inquiry->arena, "%s, which cannot be %s", finding->message,
                  damage ? gr_format(inquiry->arena, "loaded (%s)", damage) : "found");
    if (lacks_runtime)
        gr_suggest(finding, "winget install Microsoft.VCRedist.2015+.x64",
                   "Install Microsoft's " GR_VISUAL_CPP_PACKAGE
                   ", from https://aka.ms/vs/17/release/vc_redist.x64.exe or with:");
    if (lacks_others)
        gr_advise_libraries(&inquiry->adviser, build, &finding->fix);
}

static void suggest_library_path(gr_inquiry *inquiry, gr_finding *finding, const gr_build *build)
{
    bool on_windows = gr_is(inquiry->facts->system.os, "windows");
    gr_text folders = {inquiry->arena};
    GR_EACH (const gr_needed_library, library, inquiry->facts->libraries) {
        if (!belongs_to(library, build) || !is_out_of_reach(library))
            continue;
        const char *folder = gr_path_parent(inquiry->arena, library->shadows.text);
        if (!gr_contains(folders.data, folder))
            gr_text_join(&folders, on_windows ? ";" : ":", folder);
    }
    if (on_windows) {
        const char *command = gr_is_hearsay(inquiry->facts)
                                  ? NULL
                                  : gr_shell_extend_path(inquiry->facts, gr_text_string(&folders));
        gr_suggest(finding, command, "Put their folders on PATH%s", command ? ":" : ".");
        return;
    }
    const char *present = gr_variable_value(inquiry->facts, "LD_LIBRARY_PATH");
    if (present && present[0])
        gr_text_join(&folders, ":", present);
    if (gr_is_hearsay(inquiry->facts))
        gr_suggest(finding, NULL, "Put those wheels' lib folders on LD_LIBRARY_PATH.");
    else
        gr_suggest(
            finding,
            gr_shell_set_variable(inquiry->facts, "LD_LIBRARY_PATH", gr_text_string(&folders)),
            "Show the loader where they are:");
}

static void judge_out_of_reach(gr_inquiry *inquiry, const gr_build *build)
{
    /* ONNX Runtime leaves it to the program to load them, and files cannot show whether it does. */
    bool is_programs_job = gr_is(build->framework, "onnxruntime");
    gr_finding *finding = conclude_needs(
        inquiry, build, is_programs_job || gr_true(build->sees_gpu) ? GR_WARNING : GR_ERROR,
        is_out_of_reach);
    if (!finding)
        return;
    finding->is_doubt = !gr_true(build->sees_gpu);
    finding->message =
        gr_format(inquiry->arena, "%s, installed where it does not look%s", finding->message,
                  is_programs_job ? ": it stays on the CPU unless the program first calls "
                                    "onnxruntime.preload_dlls()"
                                  : "");
    gr_cite(finding, &build->location);
    suggest_library_path(inquiry, finding, build);
}

static void judge_shadowed(gr_inquiry *inquiry, const gr_build *build)
{
    const gr_needed_library *worst = NULL;
    GR_EACH (const gr_needed_library, library, inquiry->facts->libraries)
        if (belongs_to(library, build) && gr_known(library->path) &&
            (gr_known(library->shadows) || gr_true(library->breaks)) &&
            (!worst || (gr_true(library->breaks) && !gr_true(worst->breaks))))
            worst = library;
    if (!worst)
        return;

    bool breaks = gr_true(worst->breaks), failed = gr_seen_failure(inquiry->facts, build);
    gr_finding *finding =
        gr_conclude(inquiry, GR_CAUSE_LIBRARY_CONFLICT,
                    breaks   ? GR_ERROR
                    : failed ? GR_PROBABLE
                             : GR_WARNING,
                    "%s loads %s%s", gr_build_title(inquiry->facts, build), worst->path.text,
                    breaks ? gr_format(inquiry->arena, ", which cannot serve it (%s)",
                                       worst->breaks.source ? worst->breaks.source : "too old")
                           : " in place of its own copy");
    gr_cite(finding, &worst->path);
    gr_cite(finding, &worst->shadows);
    if (gr_suggest_leaving_library_path(finding, worst->path.text))
        return;
    if (gr_contains(gr_variable_value(inquiry->facts, "LD_PRELOAD"), worst->path.text))
        gr_suggest(finding, gr_shell_set_variable(inquiry->facts, "LD_PRELOAD", NULL),
                   "Stop preloading it:");
    else
        gr_advise_libraries(&inquiry->adviser, build, &finding->fix);
}

void gr_judge_libraries(gr_inquiry *inquiry, const gr_build *build)
{
    judge_missing(inquiry, build);
    judge_out_of_reach(inquiry, build);
    judge_shadowed(inquiry, build);
}

/* A program that got as far as these failures was not stopped by its packages. */
static gr_weight weight_of_listing(const gr_inquiry *inquiry)
{
    GR_EACH (const gr_symptom, symptom, inquiry->facts->symptoms)
        if (gr_has_word("forked init_error shm_full duplicate_gpu no_interface connect_failed",
                        symptom->kind.text))
            return GR_WARNING;
    return GR_ERROR;
}

/* The version of the package that `companion` is built against, if that is part of `build`. */
static const gr_fact *anchor_version(const gr_facts *facts, const gr_build *build,
                                     const gr_package *companion)
{
    if (gr_is(companion->companion, build->framework.text))
        return &build->version;
    const gr_package *jaxlib = gr_find_package(facts, "jaxlib");
    bool is_plug_in = gr_is(build->framework, "jax") && gr_is(companion->companion, "jaxlib");
    return is_plug_in && jaxlib ? &jaxlib->version : NULL;
}

/* How the companion's own build is at odds with the framework's, or NULL. */
static const char *build_clash(gr_arena *arena, const gr_build *build, const gr_package *companion)
{
    if (!gr_vendor_of_build(build) || !gr_known(companion->accelerator) ||
        gr_is(build->accelerator, "mps"))
        return NULL;
    if (gr_is(companion->accelerator, "cpu"))
        return "is a CPU build, without the GPU operators";
    if (!gr_is(companion->accelerator, build->accelerator.text))
        return "was built for another vendor's GPUs";
    gr_version theirs = gr_version_of(companion->toolkit.text),
               ours = gr_version_of(build->toolkit.text);
    if (theirs.count && ours.count && theirs.parts[0] != ours.parts[0] &&
        gr_is(build->accelerator, "cuda"))
        return gr_format(arena, "was built for CUDA %s, not %s", companion->toolkit.text,
                         build->toolkit.text);
    return NULL;
}

/* A framework's own version differs from its package's in the local tag, a paste may leave that tag
 * out, and a build from source calls itself a pre-release. None of that is a mismatch. */
static bool is_surely_unmet(gr_arena *arena, const char *version, const char *specifier)
{
    gr_package_version parts;
    if (gr_version_satisfies(version, specifier) != GR_NO ||
        !gr_parse_package_version(gr_span_of(version), &parts))
        return false;
    const char *release = gr_copy_span(arena, parts.release), *tag = strchr(specifier, '+');
    if (tag && !parts.local.length)
        specifier = gr_copy_span(arena, (gr_span){specifier, (size_t)(tag - specifier)});
    return gr_version_satisfies(release, specifier) == GR_NO;
}

static void judge_companion(gr_inquiry *inquiry, const gr_build *build, const gr_package *companion)
{
    const gr_fact *anchor = anchor_version(inquiry->facts, build, companion);
    if (!anchor)
        return;
    bool unmet = gr_known(companion->requires) &&
                 is_surely_unmet(inquiry->arena, anchor->text, companion->requires.text);
    const char *clash =
        unmet ? gr_format(inquiry->arena, "needs %s%s, not %s", companion->companion.text,
                          companion->requires.text, anchor->text)
              : build_clash(inquiry->arena, build, companion);
    if (!clash)
        return;

    gr_finding *finding =
        gr_conclude(inquiry, GR_CAUSE_PACKAGE_MISMATCH, weight_of_listing(inquiry), "%s %s %s",
                    companion->name.text, gr_text_or(companion->version, ""), clash);
    gr_cite(finding, unmet ? &companion->requires : &companion->accelerator);
    gr_cite(finding, unmet ? anchor : &build->accelerator);
    gr_advise_companions(&inquiry->adviser, build, &finding->fix);
}

static void judge_overlap(gr_inquiry *inquiry, const gr_build *build)
{
    const gr_package *first = NULL;
    GR_EACH (const gr_package, package, inquiry->facts->packages) {
        if (!gr_known(package->name) || !gr_is(package->module, build->framework.text))
            continue;
        if (!first) {
            first = package;
            continue;
        }
        gr_finding *finding =
            gr_conclude(inquiry, GR_CAUSE_PACKAGE_CONFLICT,
                        gr_true(build->sees_gpu) ? GR_WARNING : weight_of_listing(inquiry),
                        "%s and %s are both installed, and overwrite each other's files",
                        first->name.text, package->name.text);
        gr_cite(finding, &first->version);
        gr_cite(finding, &package->version);
        gr_advise_one_distribution(&inquiry->adviser, build, &finding->fix);
        return;
    }
}

void gr_judge_packages(gr_inquiry *inquiry, const gr_build *build)
{
    judge_overlap(inquiry, build);
    GR_EACH (const gr_package, package, inquiry->facts->packages)
        if (gr_known(package->name))
            judge_companion(inquiry, build, package);
}
