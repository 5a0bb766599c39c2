#!/usr/bin/env bash
# Builds the release archives into dist/. Each has the command, and beside it the
# Linux witness for both architectures, so that it needs no Go to run pods.
# PLATFORMS narrows the list.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty)}
platforms=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
export CGO_ENABLED=0

for arch in amd64 arm64; do
  GOOS=linux GOARCH=$arch go build -trimpath -ldflags '-s -w' -o "$stage/witness-linux-$arch" ./internal/witness/program
done

rm -rf dist
mkdir dist
for platform in $platforms; do
  name=startline-$version-${platform/\//-}
  mkdir "$stage/$name"
  GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -o "$stage/$name/startline" \
    -ldflags "-s -w -X $(go list -m)/internal/rundir.release=$version" ./cmd/startline
  cp -R "$stage"/witness-linux-* LICENSE README.md deploy/*.yaml "$stage/$name"
  tar -C "$stage" -czf "dist/$name.tar.gz" "$name"
done
(cd dist && sha256sum -- *.tar.gz | tee SHA256SUMS)
