#!/usr/bin/env bash
# Installs the named programs, each from the Debian package of its name, if they
# are missing. Only root on Linux needs them: anyone else gets the kind provider.
set -euo pipefail

[ "$(uname)" = Linux ] && [ "$(id -u)" = 0 ] || exit 0

missing=()
for program in "$@"; do
  command -v "$program" >/dev/null || missing+=("$program")
done
[ ${#missing[@]} -gt 0 ] || exit 0

if ! command -v apt-get >/dev/null; then
  echo "Install ${missing[*]} with this system's package manager, and try again." >&2
  exit 2
fi
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
