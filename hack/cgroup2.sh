#!/bin/bash
# Runs the local provider's tests on cgroup v2, whatever the host has: in an
# emulated machine with Debian's kernel and systemd, and no network. Arguments
# go to the test binary. It takes minutes, so CI does not run it.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."
# shellcheck source=hack/with-podman-lib.sh
source hack/with-podman-lib.sh

suite=bookworm
packages=linux-image-cloud-amd64,systemd-sysv,udev,runc,mount,iptables

[[ $(go env GOARCH) == amd64 ]] || die "the machine is amd64, and so must the host be"
need mmdebstrap debian-archive-keyring qemu-system-x86 e2fsprogs runc
need_root
components=${cache%/*}
mkdir -p "$components/cgroup2"
work=$(mktemp -d "$components/cgroup2/work.XXXXXX")
trap 'rm -rf --one-file-system "$work"' EXIT

debian=$components/cgroup2/debian-$(sha256sum <<<"$suite $packages" | cut -c-12).tar
if [[ ! -f $debian ]]; then
  echo "installing Debian $suite (once, into ${debian%/*})" >&2
  unshare --mount mmdebstrap --quiet --variant=essential --include="$packages" "$suite" "$work/debian.tar" >&2
  mv "$work/debian.tar" "$debian"
fi
root=$work/root
mkdir -p "$root/cache"
tar -xf "$debian" -C "$root"

# The machine has no Go, so it gets the default components ready built.
go test -c -o "$root/local.test" ./cluster/local
"$root/local.test" -test.run '^TestPrepare$' >&2
while read -r module version _; do
  built=linux-amd64/${module//\//_}@$version
  [[ ! -d $components/$built ]] || (cd "$components" && cp -R --parents "$built" "$root/cache")
done <internal/components/pinned.sum
cp -R "$components/witness" "$root/cache"

passed="PASSED on cgroup2fs"
cat >"$root/run-tests" <<SCRIPT
#!/bin/bash
uname -sr
STARTLINE_CACHE=/cache /local.test -test.v -test.timeout=40m ${*@Q} && echo "PASSED on \$(stat -fc %T /sys/fs/cgroup)"
SCRIPT
cat >"$root/etc/systemd/system/tests.service" <<UNIT
[Unit]
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate
[Service]
ExecStart=/bin/bash /run-tests
StandardOutput=tty
UNIT
mkfs.ext4 -q -d "$root" "$work/disk" 4G >&2

qemu-system-x86_64 -accel tcg -cpu max -smp 2 -m 4G -nic none -no-reboot -display none -monitor none -serial stdio \
  -drive "file=$work/disk,format=raw,if=virtio,cache=unsafe" -kernel "$root"/boot/vmlinuz-* -initrd "$root"/boot/initrd.img-* \
  -append "root=/dev/vda rw console=ttyS0 quiet panic=-1 systemd.unit=tests.service" </dev/null | tee "$work/console"
grep -q "$passed" "$work/console"
