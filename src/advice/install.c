#include "advice/install.h"

#include <string.h>

#include "advice/limits.h"
#include "advice/sentences.h"
#include "base/text.h"
#include "base/version.h"
#include "facts/frameworks.h"

static const char *mirror_of(const gr_facts *facts, const gr_framework_rows *framework)
{
    return gr_equals(framework->name, "torch") ? gr_trusted_variable(facts, "GPUREADY_TORCH_INDEX")
                                               : NULL;
}

/* Wheels for macOS have no local tag, and are on PyPI. */
static bool is_tagged(const gr_framework_rows *framework, const gr_build_row *build)
{
    return framework->index && !build->channel && !gr_starts_with(build->platforms, "macos");
}

const char *gr_index_of(const gr_adviser *adviser, const gr_framework_rows *framework,
                        const gr_build_row *build)
{
    gr_arena *arena = adviser->facts->arena;
    const char *mirror = build->channel ? NULL : mirror_of(adviser->facts, framework);
    gr_span before, after;
    if (gr_span_split(gr_span_of(mirror), "{build}", &before, &after))
        return gr_format(arena, "%.*s%s%.*s", GR_SPAN_ARGS(before), build->build,
                         GR_SPAN_ARGS(after));
    if (mirror || !is_tagged(framework, build))
        return mirror;
    return gr_format(arena, "%s/%s", framework->index, build->build);
}

void gr_order_build(const gr_adviser *adviser, const gr_framework_rows *framework,
                    const gr_build_row *build, const char *version, gr_order *order)
{
    gr_arena *arena = adviser->facts->arena;
    gr_span rest = gr_span_of(build->install), word;
    gr_span_take_word(&rest, &word);
    /* Without the tag, an installer takes any build of that version to meet the pin. */
    const char *tag = build->channel                ? gr_format(arena, "=%s*", build->build)
                      : is_tagged(framework, build) ? gr_format(arena, "+%s", build->build)
                                                    : "";
    gr_list_push(arena, &order->requirements,
                 gr_format(arena, "%.*s%s%s%s", GR_SPAN_ARGS(word),
                           build->channel ? "=" : "==", version, tag));
    while (gr_span_take_word(&rest, &word))
        gr_list_push(arena, &order->requirements, gr_copy_span(arena, word));
    gr_order_limits(adviser, framework, build, version, order);
    order->index = gr_index_of(adviser, framework, build);
    order->index_name = gr_format(arena, "%s-%s", framework->name, build->build);
    order->channel = build->channel;
    order->options = build->options;
    if (gr_equals(build->accelerator, "cuda"))
        order->cuda = build->toolkit;
}

void gr_order_companions(const gr_adviser *adviser, const gr_release_row *release, const char *tag,
                         gr_order *order, gr_order *others)
{
    gr_arena *arena = adviser->facts->arena;
    gr_span rest = gr_span_of(release->companions), word;
    while (gr_span_take_word(&rest, &word)) {
        const char *requirement = gr_copy_span(arena, word);
        const char *name = gr_copy_span(arena, (gr_span){requirement, strcspn(requirement, "<>=")});
        if (!gr_find_package(adviser->facts, name))
            continue;
        if (order->channel)
            gr_list_push(arena, &order->requirements, name);
        else if (!gr_contains(requirement, "=="))
            gr_list_push(arena, &others->requirements, requirement);
        else
            gr_list_push(arena, &order->requirements,
                         tag ? gr_format(arena, "%s+%s", requirement, tag) : requirement);
    }
    /* It may be installed in that version already, built for another CUDA. */
    others->reinstall = true;
}

static bool is_plugin_of_another_build(const gr_candidate *candidate, const char *name)
{
    GR_EACH (const gr_build_row, row, candidate->framework->builds)
        if (gr_has_word(row->plugins, name) && !gr_has_word(candidate->build->plugins, name))
            return true;
    return false;
}

/* conda packages whose only job is to hold a framework to one kind of build. */
static bool pins_another_build(const gr_candidate *candidate, const char *name)
{
    static const struct {
        const char *framework, *for_cpu, *for_gpu;
    } pins[] = {{"torch", "cpuonly pytorch-cpu pytorch-mutex", "pytorch-gpu pytorch-cuda"},
                {"xgboost", "py-xgboost-cpu", "py-xgboost-gpu"}};
    bool wants_cpu = gr_equals(candidate->build->accelerator, "cpu");
    for (size_t i = 0; i < GR_COUNT(pins); i++)
        if (gr_equals(pins[i].framework, candidate->framework->name))
            return gr_has_word(pins[i].for_gpu, name) ||
                   ((!wants_cpu || !candidate->build->channel) &&
                    gr_has_word(pins[i].for_cpu, name));
    return false;
}

static bool holds_framework(const gr_candidate *candidate, const gr_package *package)
{
    const gr_framework *framework = gr_framework_of_distribution(package->name.text);
    return framework && gr_equals(framework->name, candidate->framework->name);
}

/* Would the installer leave the installed files, or some of them, where they are? */
static bool must_clear(const gr_adviser *adviser, const gr_candidate *candidate)
{
    const gr_build_row *row = candidate->build;
    const gr_build *installed = gr_find_build(adviser->facts, candidate->framework->name);
    GR_EACH (const gr_package, package, adviser->facts->packages) {
        if (!holds_framework(candidate, package))
            continue;
        if (gr_is_conda_package(package) != (row->channel != NULL) ||
            (!row->channel && !gr_is(package->name, row->distribution)))
            return true;
    }
    if (!installed || row->channel || row->plugins || is_tagged(candidate->framework, row))
        return false;
    bool has_it = gr_equals(row->accelerator, "opencl")
                      ? gr_true(installed->opencl)
                      : gr_is(installed->accelerator, row->accelerator);
    return !has_it && gr_version_compare(installed->version.text, candidate->release->version) == 0;
}

static void plan_removal(const gr_adviser *adviser, const gr_candidate *candidate, gr_steps *steps)
{
    const gr_facts *facts = adviser->facts;
    bool clear = must_clear(adviser, candidate), to_conda = candidate->build->channel != NULL;
    gr_words names = {0};
    GR_EACH (const gr_package, package, facts->packages) {
        const char *name = package->name.text;
        bool is_conda = gr_is_conda_package(package);
        bool is_companion =
            gr_is(package->companion, candidate->framework->name) ||
            (gr_equals(candidate->framework->name, "jax") && gr_equals(name, "jaxlib"));
        /* conda's pytorch also leaves a record named torch, which conda does not know by name. */
        if (is_conda && gr_equals(name, "torch"))
            continue;
        if ((clear && holds_framework(candidate, package) && !(is_conda && to_conda)) ||
            (is_companion && is_conda != to_conda && (is_conda || clear)) ||
            is_plugin_of_another_build(candidate, name) || pins_another_build(candidate, name))
            gr_list_push(facts->arena, &names, name);
    }
    const gr_build *installed = gr_find_build(facts, candidate->framework->name);
    const char *holder =
        installed ? gr_text_or(installed->distribution, installed->framework.text) : NULL;
    if (!names.count && installed && !to_conda && !gr_find_package(facts, holder) &&
        !gr_is(installed->installer, "conda") &&
        (clear || !gr_equals(holder, candidate->build->distribution)))
        gr_list_push(facts->arena, &names, holder);
    gr_add_removal(adviser, names, "Remove what would stay in the way:", steps);
}

/* conda's solver picks the companions' versions, so any release's list of names will do. */
static const gr_release_row *companions_of(const gr_candidate *candidate)
{
    return candidate->build->channel ? candidate->framework->releases.items : candidate->release;
}

void gr_plan_install(const gr_adviser *adviser, const gr_candidate *candidate, gr_choice *choice)
{
    gr_arena *arena = adviser->facts->arena;
    const gr_build_row *build = candidate->build;
    gr_order order = {0}, others = {0};
    gr_order_build(adviser, candidate->framework, build, candidate->release->version, &order);
    gr_order_companions(adviser, companions_of(candidate),
                        is_tagged(candidate->framework, build) ? build->build : NULL, &order,
                        &others);

    plan_removal(adviser, candidate, &choice->steps);
    const char *text =
        gr_format(arena, "Install %s %s (%s), the newest build that %s run:",
                  gr_find_framework(candidate->framework->name)->title, candidate->release->version,
                  build->build, candidate->unjudged ? "is known to" : "will");
    choice->index_url = order.index;
    choice->command = gr_add_install(adviser, &order, text, &choice->steps);
    gr_add_install(adviser, &others, "Keep its companions in step:", &choice->steps);
    gr_add_note(adviser, &choice->steps, build->note);
    if (candidate->unjudged)
        gr_add_note(adviser, &choice->steps,
                    gr_format(arena,
                              "%s has %s too, but the tables do not say which GPUs that runs on. "
                              "If you need it, install it and run gpuready again.",
                              candidate->unjudged->channel, candidate->unjudged->version));

    const char *mirror = mirror_of(adviser->facts, candidate->framework);
    if (mirror && order.index)
        gr_add_note(adviser, &choice->steps,
                    gr_format(arena, "%s That index must hold the %s build.",
                              gr_say_override(arena, "GPUREADY_TORCH_INDEX", mirror),
                              build->build));
}
