# shellcheck shell=bash disable=SC2034 # the scripts that read this file use the settings
# Settings and functions for prolog.sh and health-check.sh. Keep the three in one folder.

# Slurm gives these scripts no PATH. They need gpuready, jq, flock, timeout and scontrol.
export PATH=/usr/local/bin:/usr/bin:/bin

log_file=/var/log/gpuready.log
lock_file=/run/gpuready.lock
metrics_file=/var/lib/prometheus/node-exporter/gpuready.prom

# In seconds. A GPU that takes longer counts as hung. Slurm kills a health check at 60.
prolog_timeout=30
health_timeout=45
health_duration=35

# Set this to (--strict) to drain a node for a warning too.
probe_options=()

# Slurm numbers GPUs by bus; CUDA would put the fastest first.
export CUDA_DEVICE_ORDER=PCI_BUS_ID

log() {
    printf '%(%FT%T%z)T %s: %s\n' -1 "${0##*/}" "$*" >>"$log_file"
}

# Logs each warning of the JSON report on stdin, after the words in $1.
log_warnings() {
    jq -r '.findings[] | select(.severity == "warning") | "\(.code): \(.message)"' |
        while IFS= read -r warning; do log "${1}warning: $warning"; done
}

# Prints "CAUSE: what happened" for the worst error in the JSON report on stdin, or nothing.
# A GPU that is merely in use has no fault, and a warning is no reason to drain.
worst_fault() {
    jq -r 'first(.findings[]
                 | select(.severity == "error" and .code != "gpu_busy" and .code != "out_of_memory")
                 | "\(.code): \(.message)")'
}
