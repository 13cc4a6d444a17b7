#!/usr/bin/env bash
# Runs the srun line of docs/clusters.md on a Slurm of one node, with `slowstep` on PATH and a profile of four ranks.
set -euo pipefail
line=$(grep '^srun ' "$(dirname "$0")/../../docs/clusters.md")
work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$work"' EXIT
cd "$work"
chmod 755 .
cp -r "$SLOWSTEP_PROFILE" profile

cat >slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
NodeName=node NodeAddr=127.0.0.1 NodeHostname=$(hostname -s) CPUs=1
PartitionName=all Nodes=node Default=YES
CONF
export SLURM_CONF=$work/slurm.conf
mungekey --create --keyfile munge.key
munged --foreground --force --key-file munge.key --socket "$work/munge.socket" --pid-file munge.pid --seed-file munge.seed 2>munge.log &
until [ -S munge.socket ]; do sleep 0.1; done
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D -N node >slurmd.log 2>&1 &
timeout 60 bash -c 'until sinfo --noheader --states idle 2>/dev/null | grep -q node; do sleep 0.5; done' ||
    { tail ./*.log && exit 1; }

read -ra words <<<"${line//\/scratch\/profile/$work/profile}"
# expect WANTED PATH EXPRESSION, on the report of PATH.
expect() {
    local found
    found=$(slowstep analyze "$2" --format json | python3 -c "import json, sys; r = json.load(sys.stdin); print($3)")
    [ "$found" = "$1" ] || { echo "$3 is $found, not $1" >&2 && exit 1; }
}

last=$(find profile -mindepth 1 -maxdepth 1 | sort | tail -n 1)
mv "$last" away
"${words[@]}"
expect "[3]" digests 'r["coverage"]["missing_ranks"]'
mv away "$last"
"${words[@]}"
expect "[] 4" digests 'r["coverage"]["missing_ranks"], len(r["coverage"]["files"])'
first='r["findings"][0]["rule"], round(r["findings"][0]["gain"]["us"] / 100)'
expect "$(slowstep analyze profile --format json | python3 -c "import json, sys; r = json.load(sys.stdin); print($first)")" digests "$first"
echo "Slurm: a missing rank was reported, and the repeated step gave the profile's verdict"
