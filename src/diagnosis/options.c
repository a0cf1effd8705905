#include "diagnosis/options.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "diagnosis/choices.h"
#include "diagnosis/quantities.h"
#include "diagnosis/typed_versions.h"
#include "facts/facts.h"

enum {
    LONGEST_TIMEOUT_S = 86400,
    WIDEST_FANOUT = 4096
};

/* Not strtod, whose decimal point follows the host program's locale. 0 if malformed. */
static uint64_t parse_milliseconds(const char *seconds)
{
    gr_span rest = gr_span_of(seconds);
    int64_t whole = 0;
    gr_span_take_number(&rest, 10, &whole);
    if (whole > LONGEST_TIMEOUT_S)
        return 0;
    uint64_t milliseconds = (uint64_t)whole * 1000;
    if (gr_span_take_prefix(&rest, "."))
        for (uint64_t unit = 100; rest.length && rest.data[0] >= '0' && rest.data[0] <= '9';
             unit /= 10) {
            milliseconds += unit * (uint64_t)(rest.data[0] - '0');
            rest = gr_span_skip(rest, 1);
        }
    return rest.length ? 0 : milliseconds;
}

uint64_t gr_option_ms(const gpuready_options *options, gpuready_option option, uint64_t otherwise)
{
    const char *seconds = options->values[option];
    return seconds ? parse_milliseconds(seconds) : otherwise;
}

/* 0 if malformed. */
static size_t parse_count(const char *text)
{
    gr_span rest = gr_span_of(text);
    int64_t count = 0;
    return gr_span_take_number(&rest, 10, &count) && !rest.length ? (size_t)count : 0;
}

size_t gr_option_number(const gpuready_options *options, gpuready_option option, size_t otherwise)
{
    return options->values[option] ? parse_count(options->values[option]) : otherwise;
}

static gpuready_status require(bool is_valid, const char *value, const char *should_be,
                               gpuready_error *err)
{
    return is_valid ? GPUREADY_OK
                    : gr_fail(err, GPUREADY_ERR_ARGUMENT, "\"%s\" is not %s", value, should_be);
}

typedef const char *version_reader(gr_arena *arena, const char *typed);

static gpuready_status respell(gr_arena *arena, version_reader *read, const char **value,
                               const char *should_be, gpuready_error *err)
{
    const char *usual = read(arena, *value);
    GR_TRY(require(usual, *value, should_be, err));
    *value = usual;
    return GPUREADY_OK;
}

/* Replaces `*value` with its usual spelling. */
static gpuready_status check(gr_arena *arena, gpuready_option option, const char **value,
                             gpuready_error *err)
{
    /* These are often pasted with the space around them, which in a path could be meant. */
    if (gr_is_choice(option) || option == GPUREADY_OPTION_DRIVER ||
        option == GPUREADY_OPTION_PYTHON_VERSION)
        *value = gr_copy_span(arena, gr_span_trim(gr_span_of(*value)));
    if (gr_is_choice(option))
        return gr_check_choice(option, value, err);
    if (gr_is_quantity(option))
        return gr_check_quantity(option, *value, err);
    switch (option) {
    case GPUREADY_OPTION_PYTHON_REASON:
        return require(**value, *value, "a reason", err);
    case GPUREADY_OPTION_TIMEOUT:
        return require(parse_milliseconds(*value) > 0, *value,
                       "a timeout from 0.001 to 86400 seconds", err);
    case GPUREADY_OPTION_DURATION:
        return require(parse_milliseconds(*value) > 0, *value,
                       "a duration from 0.001 to 86400 seconds", err);
    case GPUREADY_OPTION_FANOUT:
        return require(parse_count(*value) >= 1 && parse_count(*value) <= WIDEST_FANOUT, *value,
                       "a number of nodes from 1 to 4096", err);
    case GPUREADY_OPTION_HOSTS:
        return require(**value, *value, "a list of hosts, such as gpu[01-64]", err);
    case GPUREADY_OPTION_SSH:
        return require(**value, *value, "a command", err);
    case GPUREADY_OPTION_DEVICE:
        return require(**value, *value, "a device, such as cuda:0", err);
    case GPUREADY_OPTION_DRIVER:
        return respell(arena, gr_read_typed_driver, value,
                       "a driver version, such as 580 or 580.95.05, or \"none\"", err);
    case GPUREADY_OPTION_PYTHON_VERSION:
        return respell(arena, gr_read_typed_python, value,
                       "a Python version, such as 3.12 or 3.13t", err);
    case GPUREADY_OPTION_GPU:
        return require(**value, *value, "a GPU's name", err);
    default:
        return require(**value, *value, "a path", err);
    }
}

gpuready_status gpuready_options_create(gpuready_options **options, gpuready_error *err)
{
    *options = calloc(1, sizeof **options);
    return *options ? GPUREADY_OK : gr_fail_memory(err);
}

static gr_names *list_of(gpuready_options *options, gpuready_option option)
{
    return option == GPUREADY_OPTION_GPU         ? &options->gpus
           : option == GPUREADY_OPTION_DEVICE    ? &options->devices
           : option == GPUREADY_OPTION_HOSTS     ? &options->hosts
           : option == GPUREADY_OPTION_HOST_FILE ? &options->host_files
                                                 : NULL;
}

/* A failure leaves the list as long as it was. */
static gpuready_status extend(gr_arena *arena, gr_names *list, const char *value, char separator,
                              gpuready_error *err)
{
    size_t count = list->count;
    gr_span rest = gr_span_of(value), item;
    while (list->count <= GR_MOST_RECORDS && gr_span_take_field(&rest, separator, &item))
        gr_list_push(arena, list, gr_copy_span(arena, gr_span_trim(item)));
    if (!arena->exhausted && list->count <= GR_MOST_RECORDS)
        return GPUREADY_OK;
    list->count = count;
    if (arena->exhausted)
        return gr_fail_memory(err);
    return gr_fail(err, GPUREADY_ERR_LIMIT, "at most %d can be given", GR_MOST_RECORDS);
}

gpuready_status gpuready_options_set(gpuready_options *options, gpuready_option option,
                                     const char *value, gpuready_error *err)
{
    if ((size_t)option >= GR_OPTION_COUNT)
        return gr_fail(err, GPUREADY_ERR_ARGUMENT, "there is no option number %d", (int)option);
    gr_arena *arena = &options->arena;
    gr_names *list = list_of(options, option);
    arena->exhausted = false;
    gpuready_status status = value ? check(arena, option, &value, err) : GPUREADY_OK;
    if (arena->exhausted)
        return gr_fail_memory(err);
    GR_TRY(status);
    if (list && value)
        return extend(arena, list, value, option == GPUREADY_OPTION_DEVICE ? ',' : '\0', err);
    if (list)
        list->count = 0;

    value = value ? gr_copy(arena, value) : NULL;
    if (arena->exhausted)
        return gr_fail_memory(err);
    options->values[option] = value;
    return GPUREADY_OK;
}

gpuready_status gr_options_copy(const gpuready_options *options, gpuready_options **copy,
                                gpuready_error *err)
{
    gpuready_status status = gpuready_options_create(copy, err);
    for (int option = 0; option < GR_OPTION_COUNT && status == GPUREADY_OK; option++)
        status = gpuready_options_set(*copy, (gpuready_option)option, options->values[option], err);
    if (status != GPUREADY_OK) {
        gpuready_options_destroy(*copy);
        *copy = NULL;
    }
    return status;
}

void gpuready_options_destroy(gpuready_options *options)
{
    if (!options)
        return;
    gr_arena_release(&options->arena);
    free(options);
}

const gpuready_options *gr_options_or_defaults(const gpuready_options *options)
{
    static const gpuready_options defaults;
    return options ? options : &defaults;
}
