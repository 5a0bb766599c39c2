#!/bin/bash
# Builds a kind node image with no registry, from Debian's packages and
# startline's components, and prints its name. hack/with-podman.sh can run it.
set -euo pipefail
hack=$(dirname "$(realpath "$0")")
# shellcheck source=hack/with-podman-lib.sh
source "$hack/with-podman-lib.sh"

suite=bookworm
packages=systemd,runc,iptables,iproute2,procps,mount

need mmdebstrap debian-archive-keyring podman runc
need_root
mkdir -p "$cache"
exec 9>"$cache/lock"
flock 9
work=$cache/work
rm -rf "$work"
mkdir "$work"
trap 'rm -rf "$work"' EXIT

(cd "$hack" && go build -o "$work/tool" ./node-image)
# These paths hold each program's version.
binaries=$("$work/tool" binaries)
inputs=$(cd "$hack" && find node-image.sh node-image -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum)
image=localhost/startline-node:$(sha256sum <<<"$binaries $inputs" | cut -c-12)

# store runs Podman on the image store, and keeps its other state off the host.
store() {
  unshare --mount bash -ec "$(declare -f hide_podman_state)"'; hide_podman_state; exec "$@"' - \
    podman --root "$image_store" --storage-driver overlay --network-backend netavark --cgroup-manager cgroupfs --events-backend none "$@"
}
if store image exists "$image"; then
  echo "$image"
  exit
fi

debian=$cache/debian-$(sha256sum <<<"$suite $packages" | cut -c-12).tar
if [[ ! -f $debian ]]; then
  echo "installing Debian $suite for the node image (once, into $cache)" >&2
  unshare --mount mmdebstrap --quiet --variant=essential --include="$packages" \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' "$suite" "$work/debian.tar" >&2
  mv "$work/debian.tar" "$debian"
fi

echo "building $image" >&2
store image prune --all --force --filter until=24h >/dev/null
root=$work/root
mkdir -p "$root"/{images,kind,etc/kubernetes/manifests}
tar -xf "$debian" -C "$root"
cp -R "$hack/node-image/files/." "$root"
# These would change the host's kernel settings.
for unit in systemd-sysctl.service systemd-binfmt.service systemd-modules-load.service; do
  ln -s /dev/null "$root/etc/systemd/system/$unit"
done
while read -r path binary; do
  install -D "$binary" "$root/$path"
done <<<"$binaries"

version=$("$root/usr/bin/kubeadm" version -o short)
printf %s "$version" >"$root/kind/version"
for ref in $("$root/usr/bin/kubeadm" config images list --kubernetes-version "$version"); do
  program=$(basename "${ref%:*}")
  [[ -f $root/images/$program ]] || continue
  "$work/tool" archive "$ref" "$root/images/$program" "/usr/local/bin/$program" >"$root/images/$program.tar"
  [[ $program != pause ]] || sed -i "s|@PAUSE@|$ref|" "$root/etc/containerd/config.toml"
done
unshare --mount --net --pid --fork --kill-child chroot "$root" bash <"$hack/node-image/import-images.sh" >"$work/log" 2>&1 ||
  die "importing the control plane's images failed: $(cat "$work/log")"
rm -r "$root/images"

tar -cf "$work/root.tar" -C "$root" .
store import --quiet --change 'ENTRYPOINT ["/usr/local/bin/entrypoint"]' --change 'ENV container=docker' \
  --change 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
  --change 'STOPSIGNAL SIGRTMIN+3' "$work/root.tar" "$image" >/dev/null
echo "$image"
