#!/bin/bash
# Runs a command with a Podman of its own, which has the image that
# hack/node-image.sh built. Its containers, networks, mounts and cgroups are
# private, and end with the command. The command has no network but loopback.
set -euo pipefail
self=$(realpath "$0")
# shellcheck source=hack/with-podman-lib.sh
source "${self%/*}/with-podman-lib.sh"

# Lists "MOUNT-POINT TYPE OPTIONS" for each hierarchy of a cgroup v1 host.
hierarchies() {
  [[ -f /sys/fs/cgroup/cgroup.controllers ]] || findmnt -n -l -t cgroup,cgroup2 -o TARGET,FSTYPE,FS-OPTIONS
}

# Prints the script's own cgroup in the hierarchy that has these mount options.
own_cgroup() {
  local controllers path
  while IFS=: read -r _ controllers path; do
    if [[ $1 == cgroup2 && -z $controllers || -n $controllers && ,$2, == *,$controllers,* ]]; then
      echo "$path"
    fi
  done </proc/$$/cgroup
}

outside() {
  (($#)) || die "usage: $0 COMMAND [ARGUMENT...]"
  need podman runc conmon netavark aardvark-dns iptables iproute2
  need_root
  mkdir -p "$image_store"
  local stale
  for stale in /var/tmp/with-podman.*/cgroups; do
    # A run that is alive holds the lock.
    if [[ -O ${stale%/*} && -f $stale ]] && flock -n "${stale%/*}" true; then remove "${stale%/*}"; fi
  done
  state=$(mktemp -d /var/tmp/with-podman.XXXXXX)
  exec 9<"$state"
  flock 9
  : >"$state/cgroups"
  trap finish EXIT

  local mount type options parent groups=()
  while read -r mount type options; do
    parent=$mount$(own_cgroup "$type" "$options")
    groups+=("$parent/${state##*/}")
    echo "${groups[-1]}" >>"$state/cgroups"
    mkdir "${groups[-1]}"
    if [[ $type == cgroup && -f $parent/cpuset.cpus ]]; then
      cp "$parent"/cpuset.{cpus,mems} "${groups[-1]}"
    fi
  done < <(hierarchies)

  # With a trap, Ctrl-C is left to the command, which gets to clean up.
  trap : INT
  (
    echo "$BASHPID" >"$state/pid"
    for group in "${groups[@]}"; do echo "$BASHPID" >"$group/cgroup.procs"; done
    # setpriv ends the namespaces even if this script is killed.
    WITH_PODMAN_STATE=$state exec setpriv --pdeathsig KILL \
      unshare --net --mount --pid ${groups[0]:+--cgroup} --fork --kill-child --mount-proc "$self" "$@" 9<&-
  ) || status=$?
  rm "$state/pid"
  exit "${status:-0}"
}

finish() {
  [[ ! -f $state/pid ]] || kill -KILL "$(<"$state/pid")" || true
  remove "$state"
  # On cgroup v2 Podman's cgroups are among the host's; those in use stay.
  rmdir /sys/fs/cgroup/libpod_parent{/conmon,} 2>/dev/null || true
}

# remove deletes a run's folder and its cgroups, whose processes may still be dying.
remove() {
  local group
  while read -r group; do
    for _ in {1..100}; do
      [[ -d $group ]] || break
      find "$group" -depth -type d -delete 2>/dev/null || sleep 0.1
    done
  done <"$1/cgroups"
  rm -rf "$1"
}

# inside is the first process of the namespaces: when it ends, all others do.
inside() {
  local state=$WITH_PODMAN_STATE mount type options
  unset WITH_PODMAN_STATE
  ip link set lo up
  while read -r mount type options; do
    umount "$mount"
    mount -t "$type" -o "$options" "$type" "$mount"
  done < <(hierarchies)
  hide_podman_state
  if [[ ! -d /lib/modules ]]; then # kind mounts it in every node
    mkdir -p "$state/lib/modules"
    mount -t overlay -o "lowerdir=$state/lib:/lib/" overlay /lib/
  fi

  # The default limits may be above this process's, and raising one takes CAP_SYS_RESOURCE.
  local files processes
  files=$(ulimit -Hn) processes=$(ulimit -Hu)
  cat >"$state/containers.conf" <<CONF
[containers]
default_ulimits = ["nofile=$files:$files", "nproc=${processes/unlimited/-1}:${processes/unlimited/-1}"]
log_driver = "k8s-file"
pids_limit = 0
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
runtime = "runc"
[network]
network_backend = "netavark"
network_config_dir = "$state/networks"
CONF
  cat >"$state/storage.conf" <<CONF
[storage]
driver = "overlay"
graphroot = "$state/storage"
runroot = "/run/containers/storage"
[storage.options]
additionalimagestores = ["$image_store"]
CONF
  export CONTAINERS_CONF=$state/containers.conf CONTAINERS_STORAGE_CONF=$state/storage.conf KIND_EXPERIMENTAL_PROVIDER=podman
  # The shell stays, to reap the orphans that Podman leaves to it.
  trap : INT
  "$@"
}

if [[ $$ == 1 && -v WITH_PODMAN_STATE ]]; then inside "$@"; else outside "$@"; fi
