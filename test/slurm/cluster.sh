# shellcheck shell=bash
# A real Slurm of one host, for a test to source. It lives in namespaces of its own, so it can
# reach no other Slurm, and the kernel ends its daemons and jobs when the test ends.

PATH=$PATH:/usr/sbin:/sbin

skip() {
  echo "skipped: $1"
  exit 77
}

# Runs the calling script again inside the namespaces, in an empty folder.
enter_namespaces() {
  (($$ != 1)) || return 0
  local tool isolate=(unshare --net --uts --ipc --pid --mount-proc --fork --kill-child)
  for tool in slurmctld slurmd sbatch munged ip unshare; do
    command -v "$tool" >/dev/null || skip "no $tool"
  done
  ((EUID == 0)) || skip "slurmd needs root"
  "${isolate[@]}" ip link set lo up || skip "no namespaces"

  local script
  script=$(realpath "$0")
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  cd "$folder" || exit
  # Inside a job of some other Slurm, its variables would reach ours.
  unset "${!SLURM_@}" "${!SBATCH_@}" "${!SRUN_@}"
  timeout --signal=KILL 300 "${isolate[@]}" bash "$script" && exit
  tail -n 30 ./*.log ./*.out
  exit 1
}

# await COMMAND...: polls until it succeeds, for at most two minutes.
await() {
  local deadline=$((SECONDS + 120))
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || { echo "gave up waiting for: $*" && return 1; }
    sleep 0.05
  done
}

node_is_idle() { [[ $(sinfo --noheader --format=%t) == idle ]]; }

# The node claims 32 cores and four GPUs, so that a job script for a real node can be submitted.
start_cluster() {
  hostname localhost
  ip link set lo up
  # Slurm resolves names only in an address family that has more than 127.0.0.1.
  ip address add 127.0.0.2/8 dev lo

  mkdir state spool
  for gpu in 0 1 2 3; do mknod "gpu$gpu" c 1 3; done
  echo "Name=gpu File=$PWD/gpu[0-3]" >gres.conf
  export SLURM_CONF=$PWD/slurm.conf
  cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$PWD/munge.socket
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=localhost CPUs=32 Gres=gpu:4
PartitionName=test Nodes=ALL Default=YES
CONF

  (umask 077 && head -c 128 /dev/urandom >munge.key)
  munged --foreground --force --socket="$PWD/munge.socket" --key-file="$PWD/munge.key" \
    --pid-file="$PWD/munged.pid" --seed-file="$PWD/munge.seed" &>munged.log &
  await test -S munge.socket
  slurmctld -D &>slurmctld.log &
  await scontrol ping
  slurmd -D &>slurmd.log &
  await node_is_idle
}
