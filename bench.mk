# For example: make bench BENCHFLAGS='--peer http://127.0.0.1:6464'
BENCHFLAGS ?=

.PHONY: bench
bench: build $(NOMAD) ## Measure CPU, memory and latency, beside a bare proxy and any peer
	@ADMISSIOND_BIN=bin/admissiond go run ./bench $(BENCHFLAGS)
