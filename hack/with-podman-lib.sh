# shellcheck shell=bash
# What node-image.sh and with-podman.sh share.

cache=$(realpath -m "${STARTLINE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/startline}")/node-image
image_store=$cache/store

# hide_podman_state keeps what Podman writes off the host. It needs a mount namespace.
hide_podman_state() {
  local dir
  mkdir -p /var/lib/containers # Podman itself makes it only at its first use
  for dir in /run /dev/shm /var/lib/containers; do mount -t tmpfs tmpfs "$dir"; done
}

die() {
  echo "${0##*/}: $*" >&2
  exit 2
}

# need PACKAGE... installs the Debian packages that are missing.
need() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || die "packages are missing: sudo apt-get install --no-install-recommends ${missing[*]}"
  apt-get update -qq >&2 || true # one unreachable source must not stop the install
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}

need_root() {
  ((EUID == 0)) || die "it makes namespaces and mounts, so run it as root: sudo -E env \"PATH=\$PATH\" $0"
}
