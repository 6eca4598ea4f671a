#!/bin/bash
# One run on a Slurm allocation. The arguments are those of `distbn`:
#   sbatch cluster/slurm.sbatch learn table.csv --out run
#   sbatch cluster/slurm.sbatch resume run
# `ray` and `distbn` must be on PATH, in one Python 3.14 environment that all nodes can read. The
# working directory must be shared by all nodes.
#SBATCH --job-name=distbn
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --time=12:00:00
#SBATCH --signal=B:TERM@120
set -euo pipefail

# Other users share the network, so the cluster gets a token that only this job can read.
RAY_AUTH_TOKEN_PATH=$(mktemp "$PWD/.ray-token.XXXXXX")
export RAY_AUTH_TOKEN_PATH RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0
# Even with statistics off, a head posts one report.
export RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:0
# Ray would keep the nodes allocated for 30 s after the run.
export RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S=0
unset RAY_AUTH_TOKEN
od -An -tx1 -N32 /dev/urandom | tr -d ' \n' >"$RAY_AUTH_TOKEN_PATH"
# Slurm terminates the steps with the job. `ray stop` would also kill other jobs' Ray processes.
trap 'rm -f "$RAY_AUTH_TOKEN_PATH"' EXIT

# This script runs on the first node, which is the head; one core there is the coordinator's.
mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
port=$((20000 + SLURM_JOB_ID % 10000))
# By default, Ray selects the interface of the default route, which a node may not have.
resolve_ip() { getent ahostsv4 "$1" | awk 'NR == 1 { print $1 }'; }
address=$(resolve_ip "${nodes[0]}"):$port
log=ray-$SLURM_JOB_ID.log
step=(srun --nodes=1 --ntasks=1 --cpus-per-task="$SLURM_CPUS_PER_TASK")

"${step[@]}" --nodelist="${nodes[0]}" ray start --block --head --port="$port" \
    --node-ip-address="${address%:*}" --include-dashboard=false \
    --temp-dir="/tmp/ray-$SLURM_JOB_ID" --num-cpus=$((SLURM_CPUS_PER_TASK - 1)) >>"$log" 2>&1 &
head_pid=$!
until ray health-check --address="$address" &>/dev/null; do
    if ((SECONDS > 300)) || ! kill -0 "$head_pid"; then
        echo "Ray's head did not start on ${nodes[0]}. See $log." >&2
        exit 1
    fi
    sleep 2
done
for node in "${nodes[@]:1}"; do
    "${step[@]}" --nodelist="$node" ray start --block --address="$address" \
        --node-ip-address="$(resolve_ip "$node")" --num-cpus="$SLURM_CPUS_PER_TASK" >>"$log" 2>&1 &
done

# Two minutes before the time limit, SIGTERM makes the run write its result and its checkpoint.
distbn "$@" --runtime ray --address "$address" &
run_pid=$!
trap 'kill -TERM "$run_pid"; wait "$run_pid"; exit' TERM
wait "$run_pid"
