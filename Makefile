# Run `make help` for the targets. Tools are installed into .tools/, which git ignores.

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
# Two micromamba installs at once overwrite each other's package index. Go builds in parallel by itself.
.NOTPARALLEL:
SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c

TOOLS := $(CURDIR)/.tools

# internal/lab looks for these two versions in .tools/.
NOMAD_VERSION         := 1.11.3
NOMAD_OLDEST_VERSION  := 1.6.3
GOLANGCI_LINT_VERSION := 2.12.2
REGAL_VERSION         := 0.39.0

# $(call conda,NAME,VERSION) is a prerequisite that installs that conda-forge package.
# $(call conda-bin,NAME,VERSION) is the folder that then holds its programs.
conda     = $(TOOLS)/$(1)-$(2)/.installed
conda-bin = $(TOOLS)/$(1)-$(2)/bin

GOLANGCI_LINT := $(call conda-bin,golangci-lint,$(GOLANGCI_LINT_VERSION))/golangci-lint
REGAL         := $(call conda-bin,regal,$(REGAL_VERSION))/regal
OPA_VERSION   := $(shell awk '$$1 == "github.com/open-policy-agent/opa" { print $$2 }' go.mod)
OPA           := $(TOOLS)/opa-$(OPA_VERSION)/opa

# A Nomad that the user supplies needs no install.
NOMAD        := $(if $(NOMAD_BIN)$(shell command -v nomad),,$(call conda,nomad,$(NOMAD_VERSION)))
NOMAD_OLDEST := $(if $(NOMAD_OLDEST_BIN),,$(call conda,nomad,$(NOMAD_OLDEST_VERSION)))

# For example: make test PACKAGES=./e2e TESTFLAGS='-run Plan -v'
# Salt's tests take longest, so they start first.
PACKAGES  ?= ./e2e/salt ./...
TESTFLAGS ?=
FUZZTIME  ?= 20s

# Build as releases are built: static, and without libc in memory. Only the race detector needs cgo.
export CGO_ENABLED := $(if $(filter -race,$(TESTFLAGS) $(shell go env GOFLAGS)),1,0)

.PHONY: help build demo test test-tools fuzz lint lint-go lint-tools clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/admissiond
	go build -o bin/admissiond ./cmd/admissiond

demo: build $(NOMAD) ## Show the proxy at work in front of a throw-away Nomad
	@ADMISSIOND_BIN=bin/admissiond go run ./examples/demo

# A tool that cannot be installed only skips its tests, which are then listed last.
# -count=1, because Go's test cache cannot see what the programs under test read.
# admissiond is built here, or each package would link its own. Vetting is left to `make lint`.
test: ## Run every test, against real servers
	@$(MAKE) --no-print-directory --keep-going test-tools || [ "$${CI:-}" != true ]
	@scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; skipped=$$scratch/skipped; status=0; \
	go build $(filter -race,$(TESTFLAGS)) -ldflags=-w -o "$$scratch/admissiond" ./cmd/admissiond; \
	ADMISSIOND_BIN=$${ADMISSIOND_BIN:-$$scratch/admissiond} LAB_SKIPPED=$$skipped \
		go test -count=1 -vet=off -timeout 15m $(TESTFLAGS) $(PACKAGES) || status=$$?; \
	if [ -s "$$skipped" ]; then \
		printf '\nWARNING: LIVE TESTS WERE SKIPPED\n'; sort "$$skipped" | uniq -c; \
	fi; exit $$status

test-tools: $(NOMAD) $(NOMAD_OLDEST)
	@:

fuzz: ## Run each fuzzer for FUZZTIME
	@go test -list '^Fuzz' $(PACKAGES) \
	| awk '/^Fuzz/ { names[n++] = $$1 } /^ok/ { while (n) print $$2, names[--n] }' \
	| while read -r package name; do \
		echo "$$package: $$name"; \
		go test -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) "$$package"; \
	done

lint: lint-go lint-rego ## Check the Go and the Rego

lint-tools: $(call conda,golangci-lint,$(GOLANGCI_LINT_VERSION)) $(call conda,regal,$(REGAL_VERSION))

# A cache shared with another checkout would report that one's paths, which no exclusion matches.
lint-go: $(call conda,golangci-lint,$(GOLANGCI_LINT_VERSION))
	go build ./...
	go vet ./...
	GOLANGCI_LINT_CACHE=$(TOOLS)/lint-cache $(GOLANGCI_LINT) run ./...

# Each folder is a policy set of its own: package names repeat between them.
POLICY_SETS := policies/nomad policies/salt examples/policies
.PHONY: lint-rego $(POLICY_SETS:%=lint-%)
lint-rego: $(POLICY_SETS:%=lint-%)
$(POLICY_SETS:%=lint-%): lint-%: $(OPA) $(call conda,regal,$(REGAL_VERSION))
	$(OPA) fmt --fail --list $*
	$(OPA) check --strict $*
	$(OPA) test --fail-on-empty $*
	REGAL_DISABLE_VERSION_CHECK=true $(REGAL) lint $*

clean: ## Remove what was built and installed
	rm -rf bin dist $(TOOLS)

# The command must understand the same Rego as the library, so it is built from the same module.
$(OPA):
	go build -o $@ github.com/open-policy-agent/opa

# The stem is NAME-VERSION. The marker comes last, so that an interrupted install starts again.
$(TOOLS)/%/.installed:
	@command -v micromamba >/dev/null || { \
		echo "Cannot install $*: micromamba is not on PATH. Install micromamba and try again." >&2; \
		$(if $(filter nomad-%,$*),echo "Or install Nomad yourself and put it on PATH or name it in NOMAD_BIN." >&2;) \
		exit 1; }
	@echo "Installing $* into .tools/"
	@rm -rf $(@D); stem=$*; \
	micromamba create --quiet --yes --prefix $(@D) --override-channels --channel conda-forge "$${stem%-*}=$${stem##*-}"
	@touch $@

include $(wildcard *.mk)
