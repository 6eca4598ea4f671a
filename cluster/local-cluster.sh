#!/usr/bin/env bash
# A Ray cluster on this machine, isolated from all other networks. Needs Linux, root and iproute2.
#
#   local-cluster.sh DIR up               start nodes 1 (the head), 2 and 3, with one CPU each
#   local-cluster.sh DIR run COMMAND...   run a command as a client, with address and token set
#   local-cluster.sh DIR on N COMMAND...  run a command on node N
#   local-cluster.sh DIR add N            start another node, 2 to 99
#   local-cluster.sh DIR kill N           kill node N
#   local-cluster.sh DIR cut N            disconnect node N
#   local-cluster.sh DIR down             kill every node and delete DIR
#
# Each node has its own network, processes and working directory, and no default route. `ray` and
# `python` come from PATH. DIR is a new directory with a short path, since Ray puts sockets in it.
set -euo pipefail

NET=10.213.0
HEAD=$NET.1

print_usage() { sed -n '2,13s/^# \{0,1\}//p' "$0" >&2; exit 2; }
exit_with_error() { echo "local-cluster: $*" >&2; exit 1; }

# A host is a sleeping process that owns the namespaces. Its exit kills every process in them.
start_host() {
    local host=$1 host_pid
    setsid unshare --net --mount --pid --mount-proc --kill-child \
        bash -c 'sleep infinity & wait' "$dir/$host" </dev/null >/dev/null 2>&1 &
    until host_pid=$(pgrep -P $! -x bash); do
        kill -0 $! 2>/dev/null || exit_with_error "cannot create namespaces; this needs root"
        sleep 0.02
    done
    echo "$host_pid" >"$dir/$host.pid"
    run_in_host "$host" ip link set lo up
}

# Process ids are reused, so one is valid only while its command line still names this host.
get_host_pid() {
    local host_pid
    host_pid=$(cat "$dir/$1.pid" 2>/dev/null) &&
        grep -qzxF "$dir/$1" "/proc/$host_pid/cmdline" 2>/dev/null && echo "$host_pid"
}

run_in_host() {
    local host_pid
    host_pid=$(get_host_pid "$1") || exit_with_error "$1 is not up"
    nsenter --target "$host_pid" --net --mount --pid --wd="$PWD" "${@:2}"
}

kill_host() {
    local host_pid
    host_pid=$(get_host_pid "$1") || return 0
    kill -KILL "$host_pid"
    while [[ -e /proc/$host_pid ]]; do sleep 0.05; done
}

run_on_node() {
    # The private home has the file that stops Ray from querying cloud metadata services.
    run_in_host "node$1" env -u RAY_ADDRESS -u RAY_API_SERVER_ADDRESS -u PYTHONPATH HOME="$dir/home" \
        NUMBA_CACHE_DIR="$cache_directory" RAY_worker_niceness=0 RAY_USAGE_STATS_ENABLED=0 \
        RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:0 "${@:2}"
}

start_node() {
    local node=node$1 role=(--address="$HEAD:6379")
    [[ $1 == 1 ]] && role=(--head --dashboard-host="$HEAD" --temp-dir="$dir/home")
    mkdir "$dir/$node"
    echo '{}' >"$dir/$node/ray_bootstrap_config.yaml"
    start_host "$node"
    run_in_host "$node" mount --bind "$dir/$node" "$dir/home"
    nsenter --target "$(get_host_pid switch)" --net \
        ip link add "$node" up master bridge0 type veth peer eth0 netns "$(get_host_pid "$node")"
    run_in_host "$node" ip address add "$NET.$1/24" dev eth0
    run_in_host "$node" ip link set eth0 up
    run_on_node "$1" env -C "$dir/home" ray start "${role[@]}" --node-ip-address="$NET.$1" \
        --num-cpus=1 --num-gpus=0 --object-store-memory=500000000 --metrics-export-port=8080 \
        </dev/null >"$dir/$node.log" 2>&1 || { cat "$dir/$node.log" >&2; exit_with_error "$node did not start"; }
}

start_cluster() {
    mkdir -m 700 "$dir" "$dir/home"
    trap stop_cluster EXIT
    od -An -tx1 -N32 /dev/urandom | tr -d ' \n' >"$dir/token"
    start_host switch
    run_in_host switch ip link add bridge0 up type bridge
    run_in_host switch ip address add "$NET.254/24" dev bridge0
    start_node 1
    start_node 2 &
    local node2_pid=$!
    start_node 3
    wait "$node2_pid"
    trap - EXIT
    echo "http://$HEAD:8265"
}

stop_cluster() {
    [[ -f $dir/token && -d $dir/home ]] || exit_with_error "$dir is not a cluster directory"
    for file in "$dir"/*.pid; do kill_host "$(basename "$file" .pid)"; done
    rm -rf "$dir"
}

(($# >= 2)) || print_usage
dir=$(realpath -m "$1")
cache_directory=${NUMBA_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/distbn}
unset RAY_AUTH_TOKEN
export RAY_AUTH_MODE=token RAY_AUTH_TOKEN_PATH=$dir/token

case $2 in on | add | kill | cut) [[ ${3:-} =~ ^[1-9][0-9]?$ ]] || print_usage ;; esac
case $2 in
    up) start_cluster ;;
    run)
        host_pid=$(get_host_pid switch) || exit_with_error "no cluster is up in $dir"
        exec nsenter --target "$host_pid" --net \
            env -u RAY_API_SERVER_ADDRESS RAY_ADDRESS="http://$HEAD:8265" "${@:3}"
        ;;
    on) run_on_node "${@:3}" ;;
    add) start_node "$3" ;;
    kill) kill_host "node$3" ;;
    cut) run_in_host switch ip link set "node$3" nomaster ;;
    down) stop_cluster ;;
    *) print_usage ;;
esac
