# Release archives, the long tests, and the tools that check deploy/.

ifndef VERSION
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
endif
PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64
DIST      ?= dist

RELEASE_TARGETS := $(PLATFORMS:%=release-%)
.PHONY: release $(RELEASE_TARGETS) soak

release: $(RELEASE_TARGETS) ## Build archives for Linux and macOS in dist/
	cd $(DIST) && shasum -a 256 $(PLATFORMS:%=admissiond_$(VERSION)_%.tar.gz) >SHA256SUMS

$(RELEASE_TARGETS): name = admissiond_$(VERSION)_$*
$(RELEASE_TARGETS): release-%:
	rm -rf $(DIST)/$(name)
	CGO_ENABLED=0 GOOS=$(word 1,$(subst _, ,$*)) GOARCH=$(word 2,$(subst _, ,$*)) \
		go build -trimpath -ldflags='-s -w -X main.version=$(VERSION)' -o $(DIST)/$(name)/admissiond ./cmd/admissiond
	cp -R $(wildcard README.md LICENSE*) docs deploy $(DIST)/$(name)
	COPYFILE_DISABLE=1 tar --numeric-owner -C $(DIST) -czf $(DIST)/$(name).tar.gz $(name)
	rm -r $(DIST)/$(name)

soak: $(NOMAD) $(OPA) ## Run the long tests: six-minute streams, 1,000 watches, installs
	go test -count=1 -v -timeout 30m -parallel 4 -run '^TestSoak' ./e2e/deploy -soak

# e2e/deploy takes these from PATH, else from .tools/.
test-tools: $(if $(shell command -v docker-compose),,$(call conda,docker-compose,5.5.1))
test-tools: $(if $(shell command -v promtool),,$(TOOLS)/promtool/bin/promtool)

# conda-forge's Prometheus lacks promtool. Debian's package is only unpacked: installing it would start a server.
$(TOOLS)/promtool/bin/promtool: apt = apt-get -qq -o Dir::State::Lists="$$PWD" -o Dir::Cache="$$PWD" -o APT::Sandbox::User="$$(id -un)"
$(TOOLS)/promtool/bin/promtool:
	@command -v apt-get >/dev/null || { echo "Cannot install promtool: put it on PATH." >&2; exit 1; }
	@echo "Installing promtool into .tools/"
	@mkdir -p $(@D); scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; cd "$$scratch"; \
	$(apt) update; \
	$(apt) download "$$($(apt) --simulate install promtool >/dev/null 2>&1 && echo promtool || echo prometheus)"; \
	dpkg --extract ./*.deb .; mv usr/bin/promtool $@
