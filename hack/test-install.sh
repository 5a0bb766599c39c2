#!/usr/bin/env bash
# Proves the three ways to use the last commit from outside the checkout: a release
# archive with no Go on the PATH, `go install`, and an import from another module.
# Run it as root, with the components built.
set -euo pipefail
cd "$(dirname "$0")/.."

checkout=$PWD module=$(go list -m) commit=$(git rev-parse HEAD)
PLATFORMS=$(go env GOOS)/$(go env GOARCH) hack/dist.sh
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

tar -xzf "$checkout"/dist/*.tar.gz --strip-components 1
PATH=/usr/sbin:/usr/bin:/sbin:/bin ./startline run slo sli

# Go fetches the module from this checkout in place of its home.
export GOPRIVATE=$module GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$checkout.insteadOf GIT_CONFIG_VALUE_0=https://$module
GOBIN=$work/installed go install "$module/cmd/startline@$commit"
installed/startline run slo sli

mkdir user
cd user
cp "$checkout"/examples/library/*_test.go .
go mod init example.com/user
go get "$module@$commit"
go mod tidy
go test .
