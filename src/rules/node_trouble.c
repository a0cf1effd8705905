/* Nodes that gave no report: what that means, and what to do. */
#include <string.h>

#include "rules/cluster.h"
#include "rules/inquiry.h"

typedef struct trouble_row {
    const char *name; /* in saved reports: never rename one */
    gpuready_node_status status;
    gr_cause cause;
    const char *label, *message, *fix;
    const char *command; /* words, which the host follows; or NULL */
} trouble_row;

#define UNREACHABLE GPUREADY_NODE_UNREACHABLE, GR_CAUSE_NODE_UNREACHABLE
/* The fault lies with the user or the machine that asks, so it says nothing about the node. */
#define SHUT_OUT GPUREADY_NODE_UNDECIDED, GR_CAUSE_NODE_UNREACHABLE
#define UNDECIDED GPUREADY_NODE_UNDECIDED, GR_CAUSE_UNKNOWN

/* clang-format off */
static const trouble_row troubles[] = {
    {"name_not_found", UNREACHABLE, "name not found", "the name was not found",
     "Check its spelling, then DNS, /etc/hosts and ~/.ssh/config."},
    {"refused", UNREACHABLE, "connection refused", "the connection was refused",
     "Start sshd on the node, or give its port with --ssh \"ssh -p PORT\"."},
    {"no_route", UNREACHABLE, "no connection", "no connection could be made",
     "Check that the node is switched on, and that no firewall is in the way."},
    {"host_key", SHUT_OUT, "host key not accepted", "the host key is unknown, or has changed",
     "Connect once by hand, and check the key with the node's administrator:", "ssh"},
    {"denied", SHUT_OUT, "permission denied", "the login was denied",
     "No password can be typed here. Load your key with ssh-add, or install it on the node:", "ssh-copy-id"},
    {"account", SHUT_OUT, "account barred", "this account may not run commands there",
     "Ask the administrator, or name another user, as in USER@HOST. To see what the node says:", "ssh"},
    {"no_common_cipher", SHUT_OUT, "no common algorithm", "ssh here and sshd there have no algorithm in common",
     "Allow one that the node offers in ~/.ssh/config, or update ssh."},
    {"no_network", SHUT_OUT, "no network here", "this machine has no working DNS or no route to that network",
     "Check this machine's network and VPN, or ask from the cluster's login node."},
    {"no_proxy", SHUT_OUT, "jump host failed", "the jump host or proxy command failed, so the node was not tried",
     "Check ProxyJump and ProxyCommand in ~/.ssh/config. To see how far ssh gets:", "ssh -v"},
    {"no_job", UNDECIDED, "login needs a job", "only users with a job there may log in",
     "Go through Slurm, with --slurm."},
    {"drained", UNREACHABLE, "down or drained", "Slurm has the node down, drained or reserved",
     "See why:", "scontrol show node"},
    {"not_offered", UNDECIDED, "not offered by Slurm", "Slurm has no such node in this job or partition",
     "Check the name. Outside a job, name the node's partition in SLURM_PARTITION."},
    {"not_launched", UNREACHABLE, "not reached", "nothing could be started there",
     "Check the node and the way to it, or leave it out of the job."},
    {"dropped", UNREACHABLE, "connection lost", "the connection was lost before the answer was complete",
     "The node may have crashed or restarted. Read its kernel log, or leave it out of the job."},
    {"garbled", UNREACHABLE, "no whole answer", "what came back was no whole report",
     "Run gpuready doctor --probe on the node, and see how it ends."},
    {"flood", UNREACHABLE, "too much output", "more than 1 MiB came back, with no report in it",
     "Make the shell's start-up files on the node print nothing for a command."},
    {"silent", GPUREADY_NODE_TIMEOUT, GR_CAUSE_NODE_UNREACHABLE, "no answer in time", "no answer came in time",
     "Look for a hung file system or driver on the node. If it is merely slow, raise --timeout."},
    {"no_such_device", GPUREADY_NODE_NOT_READY, GR_CAUSE_INVALID_DEVICE, "no such device", "a device that was asked for is not there",
     "Ask for one that gpuready list shows on the node."},
    {"taken", GPUREADY_NODE_UNDECIDED, GR_CAUSE_GPU_BUSY, "in use by a job", "Slurm did not grant the node in time, so it was not examined",
     "Ask again when it is free, or from inside the job that has it."},
    {"not_started", UNDECIDED, "not started in time", "Slurm started nothing there in time, so the node was not examined",
     "It may be waking from power saving, or held up by a prolog: raise --timeout. If that does not help, it hangs. See its state:", "scontrol show node"},
    {"not_granted", UNDECIDED, "refused by Slurm", "Slurm refused the request, so the node was not examined",
     "Outside a job, give what your site requires in SLURM_ACCOUNT, SLURM_PARTITION or SLURM_QOS."},
    {"not_asked", UNDECIDED, "not asked", "the program that asks it failed on this machine",
     "Check that program and its settings, and the limits on open files and processes here."},
    {"no_command", UNDECIDED, "gpuready is not installed", "gpuready is not installed; --push brings it along",
     "Add --push, or install gpuready on the node's PATH."},
    {"other_processor", UNDECIDED, "gpuready is not installed", "gpuready is not installed, and --push cannot help, as the processor is of another kind",
     "Install a gpuready that was built for it on the node's PATH."},
    {"no_room", UNDECIDED, "no place for a copy", "no folder would hold a copy of gpuready and let it run",
     "Set TMPDIR there to a folder that has room and is not mounted noexec, or install gpuready."},
    {"cannot_run", UNDECIDED, "gpuready does not start", "gpuready does not start there",
     "Install a gpuready that was built for that system on the node's PATH."},
    {"declined", UNDECIDED, "request refused", "gpuready refused the request there",
     "Give options that hold on every node; paths are those of the node."},
};
/* clang-format on */

static const trouble_row *find_trouble(const char *name)
{
    for (size_t i = 0; i < GR_COUNT(troubles); i++)
        if (gr_equals(troubles[i].name, name))
            return &troubles[i];
    return NULL;
}

bool gr_judge_trouble(gr_arena *arena, const char *trouble, const char *detail, gr_node *node)
{
    const trouble_row *row = find_trouble(trouble);
    if (!row)
        return false;
    node->trouble = row->name;
    node->detail = detail && detail[0] ? gr_node_text(arena, detail) : NULL;
    gr_blame_node(arena, node, row->status, row->cause,
                  node->detail ? gr_format(arena, "%s (%s)", row->message, node->detail)
                               : row->message);
    return true;
}

const char *gr_trouble_label(const char *trouble)
{
    return find_trouble(trouble)->label;
}

void gr_suggest_for_trouble(gr_finding *finding, const gr_node *node)
{
    const trouble_row *row = find_trouble(node->trouble);
    const char *host = gr_shell_command(finding->facts, (const char *[]){node->result.host, NULL});
    gr_suggest(finding,
               row->command ? gr_format(finding->facts->arena, "%s %s", row->command, host) : NULL,
               "%s", row->fix);
}
