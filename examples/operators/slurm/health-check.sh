#!/bin/bash
# Proves the GPUs that no job holds, writes the metrics, and drains a faulty node. In slurm.conf:
#
#   HealthCheckProgram=/etc/slurm/gpuready/health-check.sh
#   HealthCheckInterval=900
#
# It never resumes a node: a GPU that was wrong once may well pass the next time.
set -u
# shellcheck source=examples/operators/slurm/common.sh
. "${0%/*}/common.sh"
exec 2>>"$log_file"

# Prints the value of one of the node's fields, such as Gres.
field() {
    sed -n "s/^ *$1=//p" <<<"$node"
}

read_node() {
    node=$(timeout 4 scontrol --details show node "$SLURMD_NODENAME") ||
        { log "slurmctld does not answer" && exit 1; }
}

# Prints the numbers of the GPUs that no job holds, from fields such as these:
#   Gres=gpu:a100:4(S:0-1)    GresUsed=gpu:a100:3(IDX:0,2-3)
# For GPUs with no Type in gres.conf, Slurm may not say which are held. Then none counts as free.
free_gpus() {
    jq -rn --arg all "$(field Gres)" --arg used "$(field GresUsed)" '
        def count: [scan("(?:^|,)gpu(?::[^:,]+)?:([0-9]+)(?=$|[,(])")[0] | tonumber] | add // 0;
        [$used | scan("IDX:([0-9,-]+)")[0] | split(",")[] | split("-") | map(tonumber)
         | range(first; last + 1)] as $held
        | select(($held | length) >= ($used | count))
        | [range($all | count)] - $held | map(tostring) | join(",")'
}

# A prolog holds this while it runs. Slurm allots a job's GPUs before its prolog starts, so with the
# lock taken, a job either shows below or has a prolog still to come, which will end our probe.
exec 9>>"$lock_file"
flock --nonblock 9 || exit 0
: >"$lock_file"
read_node
free=$(free_gpus)
[ -n "$free" ] || exit 0

# The full level would compete with any job for the host's memory and links.
if [ -z "$(field AllocTRES)" ]; then
    choice=(--duration "$health_duration")
    # Naming every GPU that Slurm offers makes a missing one a fault. MIG instances have no numbers.
    [[ $(field Gres) =~ [0-9]g\.[0-9]+gb ]] || export CUDA_VISIBLE_DEVICES=$free
else
    choice=(--device "$free")
fi

report=$(
    echo "$BASHPID" >"$lock_file"
    exec gpuready probe --json --timeout "$health_timeout" --prometheus "$metrics_file" \
        "${choice[@]}" "${probe_options[@]}"
)
status=$?
: >"$lock_file"
exec 9>&-

fault=$(worst_fault <<<"$report")
if [ "$status" = $((128 + 15)) ]; then
    log "gave way to a job"
elif [ "$status" != 0 ]; then
    log "${fault:-not proven, status $status}"
fi
log_warnings "" <<<"$report"
[ -n "$fault" ] || exit 0

read_node
case $(field Reason) in
"" | gpuready:*)
    timeout 4 scontrol update NodeName="$SLURMD_NODENAME" State=drain Reason="gpuready: $fault"
    ;;
*) log "kept the reason that someone else gave" ;;
esac
