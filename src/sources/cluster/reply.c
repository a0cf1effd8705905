/* Telling from a launcher's streams and its end how far it got. */
#include "sources/cluster/parts.h"

enum {
    STATUS_BAD_USAGE = 2,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127
};

/* The words of OpenSSH, its PAM modules and Slurm. The first that fits a line counts. */
static const struct {
    const char *words, *trouble;
} complaints[] = {
    {"Temporary failure in name resolution", "no_network"},
    {"open failed: administratively prohibited", "no_proxy"},
    {"Could not resolve hostname", "name_not_found"},
    {"Connection refused", "refused"},
    {"during banner exchange", "silent"},
    {"No route to host", "no_route"},
    {"Network is unreachable", "no_network"},
    {"Connection timed out", "no_route"},
    {"Host key verification failed", "host_key"},
    {"Permission denied (", "denied"},
    {"Too many authentication failures", "denied"},
    {"pam_slurm_adopt", "no_job"},
    {"no active jobs on this node", "no_job"},
    {"Authentication failed", "denied"},
    {"Access denied", "account"},
    {"account has expired", "account"},
    {"assword has expired", "account"},
    {"Password change required", "account"},
    {"account is currently not available", "account"},
    {"Please login as the user", "account"},
    {"allows sftp connections only", "account"},
    {"oo many logins", "account"},
    {"Unable to negotiate with", "no_common_cipher"},
    {"Bad configuration option", "not_asked"},
    {"bad configuration options", "not_asked"},
    {"Bad owner or permissions on", "not_asked"},
    {"Can't open user config file", "not_asked"},
    {"Bad port '", "not_asked"},
    {"Too many open files", "not_asked"},
    {"fork failed: ", "not_asked"},
    {"pthread_create error", "not_asked"},
    {"usage: ssh", "not_asked"},
    {"srun: unrecognized option", "not_asked"},
    {"srun: fatal:", "not_asked"},
    {"Invalid MPI type", "not_asked"},
    {"Unable to confirm allocation", "not_granted"},
    {"Check SLURM_JOB_ID", "not_granted"},
    {"Required node not available", "drained"},
    {"Immediate execution impossible", "taken"},
    {"Requested nodes are busy", "taken"},
    {"Requested node configuration is not available", "not_offered"},
    {"Invalid node name", "not_offered"},
    {"Unable to allocate resources", "not_granted"},
    {"Unable to create step", "not_granted"},
};

static void blame(gr_reply *reply, const char *trouble, gr_span words)
{
    reply->trouble = trouble;
    reply->detail = gr_copy_span(reply->scratch, words);
}

/* The last complaint counts, as a login banner comes first and may say anything. */
static void read_complaint(gr_reply *reply, const gr_launcher *launcher, gr_span errors)
{
    gr_span line;
    while (gr_span_take_line(&errors, &line))
        for (size_t i = 0; i < GR_COUNT(complaints); i++) {
            if (!gr_span_find(line, complaints[i].words))
                continue;
            /* srun goes on to call a node busy that it has just said is down. */
            if (!(launcher->slurm && gr_equals(reply->trouble, "drained")))
                blame(reply, complaints[i].trouble, gr_span_trim(line));
            break;
        }
}

/* Through a proxy ssh knows no address, and reports this one. It then never connects to the node
 * itself, so its own failure to connect, or its shell's, is about the proxy. */
static void notice_failed_proxy(gr_reply *reply, gr_span errors)
{
    if (!gr_span_find(errors, "UNKNOWN port 65535"))
        return;
    for (gr_span line; gr_span_take_line(&errors, &line);)
        if (gr_span_starts_with(line, "ssh: ") || gr_span_find(line, "exec: "))
            blame(reply, "no_proxy", gr_span_trim(line));
}

/* Takes the script's mark, and all before it, off `*output`. Empty if there is none. */
static gr_span take_mark(gr_span *output)
{
    gr_span rest = *output, line;
    while (gr_span_take_line(&rest, &line))
        if (gr_span_take_prefix(&line, GR_NODE_MARK)) {
            *output = rest;
            return line;
        }
    return (gr_span){0};
}

static const char *trouble_after_start(const gr_child *child, gr_span said)
{
    int status = child->end == GR_CHILD_EXITED ? child->code : GR_STATUS_SSH_FAILED;
    if (status == STATUS_BAD_USAGE)
        return gr_span_find(said, "there is no device") ? "no_such_device" : "declined";
    if (status == STATUS_CANNOT_RUN || status == STATUS_NOT_FOUND ||
        gr_span_find(said, "' not found (required by"))
        return "cannot_run";
    return status == GR_STATUS_SSH_FAILED ? "dropped" : "garbled";
}

gr_reply gr_read_reply(gr_arena *arena, const gr_launcher *launcher, const gr_child *child)
{
    gr_reply reply = {.output = child->output, .scratch = arena};
    gr_span mark = take_mark(&reply.output), errors = child->errors;
    /* srun reports the task's status after the task's own last words. */
    const char *afterword = launcher->slurm && mark.length ? gr_span_find(errors, "srun: ") : NULL;
    if (afterword && afterword != errors.data)
        errors.length = (size_t)(afterword - errors.data);
    gr_span ending = gr_span_of(gr_format(arena, "%s %s", gr_path_name(launcher->words.items[0]),
                                          gr_describe_child_end(arena, child)));
    gr_span said = gr_span_last_line(errors).length ? gr_span_last_line(errors) : ending;
    /* Once it has a node, srun waits in silence for it to boot and for the prologs. */
    bool may_be_preparing = launcher->slurm && !launcher->allocation && !mark.length;

    if (child->end == GR_CHILD_NOT_STARTED || (child->end == GR_CHILD_SIGNALLED && !mark.length))
        blame(&reply, "not_asked", ending);
    else if (gr_span_take_prefix(&mark, "missing"))
        blame(&reply, "no_command", gr_span_trim(mark));
    else if (gr_span_equals(mark, "no_room"))
        blame(&reply, "no_room", gr_span_last_line(errors));
    else if (child->output.length == GR_CHILD_DEFAULT_LIMIT)
        blame(&reply, "flood", gr_span_of(""));
    else if (gr_child_timed_out(child))
        blame(&reply, may_be_preparing ? "not_started" : "silent", ending);
    else if (mark.length)
        blame(&reply, trouble_after_start(child, said), said);
    else
        blame(&reply, child->end == GR_CHILD_EXITED && !child->code ? "garbled" : "not_launched",
              said);
    if (!mark.length && gr_has_word("not_launched garbled", reply.trouble)) {
        read_complaint(&reply, launcher, child->output); /* nologin writes there */
        read_complaint(&reply, launcher, errors);
        notice_failed_proxy(&reply, errors);
    }
    return reply;
}
