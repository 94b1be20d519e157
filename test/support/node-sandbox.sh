#!/bin/sh
# The first process of a sandbox's namespaces. It hides whatever of the machine a kubelet or containerd would change,
# says so, and lives until its input ends. The kernel then ends every other process, and drops every mount.
set -eu
ip link set lo up

# Mounted again, each hierarchy shows only the sandbox's own cgroup.
hierarchies=$(grep -E '^[^ ]+ /sys/fs/cgroup[^ ]* cgroup2? ' /proc/mounts)
umount -R /sys/fs/cgroup
mount -t tmpfs tmpfs /sys/fs/cgroup
echo "$hierarchies" | while read -r _ place type options _; do
  mkdir -p "$place"
  [ "$type" = cgroup ] || options=rw
  mount -t "$type" -o "$options" "$type" "$place"
done

for place in /run /var/lib /var/log; do mount -t tmpfs tmpfs "$place"; done
# kubeadm and the kubelet add files to these.
for place in /etc /usr/libexec; do
  changes=$(mktemp -d -p /run)
  mkdir "$changes/upper" "$changes/work"
  mount -t overlay -o "lowerdir=$place,upperdir=$changes/upper,workdir=$changes/work" overlay "$place"
done

# A kubelet insists on these values, which are the whole machine's. It is shown files that have them.
# Those under net/ are the sandbox's own, and stay open.
mount --bind /proc/sys/net /proc/sys/net
mount --rbind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=$(mktemp -p /run)
  echo "${setting#*=}" >"$file"
  mount --bind "$file" "/proc/sys/${setting%=*}"
done

mount --make-rshared /
echo ready
read -r _ || true
