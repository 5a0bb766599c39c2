#!/bin/bash
# Runs in the image's root while it is built. It unpacks the archives in /images
# into containerd's store, so that no node has to when it starts.
set -euo pipefail

mount -t proc proc /proc
mount -t tmpfs tmpfs /run
containerd --log-level=error &
until [[ -S /run/containerd/containerd.sock ]]; do
  kill -0 $!
  sleep 0.1
done
for archive in /images/*.tar; do
  ctr --namespace=k8s.io images import --local --discard-unpacked-layers "$archive"
done
ctr --namespace=k8s.io content prune references
kill $!
wait
