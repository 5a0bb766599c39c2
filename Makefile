# `make run` and `make test` set up what they need. ARGS goes to startline.

GOLANGCI_LINT := bin/tools/golangci-lint-v2.15.0
ACTIONLINT := bin/tools/actionlint-v1.7.12

# These start clusters and time them, so they run one at a time.
CLUSTER_TESTS := ./cluster/... ./cmd/... ./examples/... ./internal/drive/... ./suites/...

.PHONY: run test test-short test-kind test-install lint bench matrix dist setup prepare bin/startline

run: setup bin/startline
	bin/startline run $(ARGS)

test: prepare
	hack/setup.sh chromium
	go test -short ./...
	go test -p 1 -timeout 30m $(CLUSTER_TESTS)

test-short:
	go test -short ./...

test-kind: prepare
	go mod download
	STARTLINE_PROVIDER=kind STARTLINE_NODE_IMAGE="$$(hack/node-image.sh)" \
	  hack/with-podman.sh go test -count=1 -p 1 -timeout 30m -run 'Kind|TestSuites' ./cluster/kind ./suites

test-install: prepare
	hack/test-install.sh

lint: $(GOLANGCI_LINT) $(ACTIONLINT)
	go vet ./...
	$(GOLANGCI_LINT) run ./...
	$(ACTIONLINT)

bench: prepare
	go test -p 1 -timeout 60m -run '^$$' -bench . ./...
	[ -z "$$CLUSTERLOADER2" ] || STARTLINE_NODE_IMAGE="$$(hack/node-image.sh)" \
	  hack/with-podman.sh go test -run '^$$' -bench Kind ./bench

matrix: setup bin/startline
	hack/matrix.sh $(ARGS)

dist:
	hack/dist.sh

setup:
	@hack/setup.sh runc

prepare: setup bin/startline
	bin/startline prepare

bin/startline:
	go build -o $@ ./cmd/startline

$(GOLANGCI_LINT): PACKAGE := github.com/golangci/golangci-lint/v2/cmd/golangci-lint
$(ACTIONLINT): PACKAGE := github.com/rhysd/actionlint/cmd/actionlint
$(GOLANGCI_LINT) $(ACTIONLINT):
	GOBIN="$(CURDIR)/$(@D)" go install $(PACKAGE)@$(lastword $(subst -, ,$@))
	mv $(@D)/$(notdir $(PACKAGE)) $@

include hack/ci.mk
