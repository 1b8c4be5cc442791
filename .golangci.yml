version: "2"

run:
  allow-parallel-runners: true

formatters:
  enable:
    - gofumpt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/admissiond/admissiond]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gocritic
    - gosec
    - importas
    - intrange
    - makezero
    - mirror
    - modernize
    - nilerr
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - promlinter
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    # Imports run one way, in the order of the tables in docs/development.md.
    depguard:
      rules:
        nomad:
          list-mode: lax
          allow: [github.com/hashicorp/nomad/api]
          deny:
            - pkg: github.com/hashicorp/nomad
              desc: only nomad/api is open source
        lab:
          files: ["!$test", "!**/internal/lab/**", "!**/internal/replytest/**", "!**/e2e/**", "!**/examples/**", "!**/bench/**"]
          deny:
            - pkg: github.com/admissiond/admissiond/internal/lab
              desc: the lab is for tests, the demo and the benchmark
        core:
          files: ["**/errors/*.go", "**/rewrite/*.go", "**/policy/*.go", "**/proxy/*.go", "**/internal/verdict/*.go"]
          deny:
            - pkg: github.com/admissiond/admissiond/internal/nomad
              desc: the core knows no orchestrator
            - pkg: github.com/admissiond/admissiond/internal/salt
              desc: the core knows no orchestrator
            - pkg: github.com/hashicorp/nomad
              desc: the core knows no orchestrator
        internal-nomad:
          files: ["**/internal/nomad/**"]
          deny:
            - pkg: github.com/admissiond/admissiond/internal/salt
              desc: what orchestrators share belongs in the core
        nomad-packages:
          files:
            - "**/internal/nomad/*/**"
            - "!$test"
          deny:
            - {pkg: github.com/admissiond/admissiond/internal/nomad$, desc: the root is HTTP alone}
        nomad-review:
          files:
            - "**/internal/nomad/review/**"
            - "!$test"
          deny:
            - {pkg: github.com/admissiond/admissiond/internal/nomad/offline, desc: a review has only a request and facts}
            - {pkg: github.com/admissiond/admissiond/internal/nomad/jobfile, desc: a review has only a request and facts}
            - {pkg: github.com/admissiond/admissiond/internal/nomad/turns, desc: a review has only a request and facts}
        below-nomad-review:
          files:
            - "**/internal/nomad/preflight/**"
            - "**/internal/nomad/turns/**"
            - "**/internal/nomad/inventory/**"
            - "**/internal/nomad/writes/**"
            - "**/internal/nomad/routes/**"
            - "**/internal/nomad/cluster/**"
            - "**/internal/nomad/explain/**"
            - "**/internal/nomad/plan/**"
            - "**/internal/nomad/source/**"
            - "**/internal/nomad/jobspec/**"
            - "!$test"
          deny:
            - {pkg: github.com/admissiond/admissiond/internal/nomad/review, desc: imports run from review to these}
            - {pkg: github.com/admissiond/admissiond/internal/nomad/offline, desc: imports run from review to these}
            - {pkg: github.com/admissiond/admissiond/internal/nomad/jobfile, desc: imports run from review to these}
        nomad-cluster-and-below:
          files:
            - "**/internal/nomad/cluster/**"
            - "**/internal/nomad/explain/**"
            - "**/internal/nomad/plan/**"
            - "**/internal/nomad/source/**"
            - "**/internal/nomad/jobspec/**"
            - "!$test"
          deny:
            - {pkg: github.com/admissiond/admissiond/internal/nomad/preflight, desc: imports run to cluster and on from there}
            - {pkg: github.com/admissiond/admissiond/internal/nomad/turns, desc: imports run to cluster and on from there}
            - {pkg: github.com/admissiond/admissiond/internal/nomad/inventory, desc: imports run to cluster and on from there}
            - {pkg: github.com/admissiond/admissiond/internal/nomad/writes, desc: imports run to cluster and on from there}
            - {pkg: github.com/admissiond/admissiond/internal/nomad/routes, desc: imports run to cluster and on from there}
        below-nomad-cluster:
          files:
            - "**/internal/nomad/explain/**"
            - "**/internal/nomad/plan/**"
            - "**/internal/nomad/source/**"
            - "**/internal/nomad/jobspec/**"
            - "!$test"
          deny:
            - {pkg: github.com/admissiond/admissiond/internal/nomad/cluster, desc: these ask Nomad nothing}
        internal-salt:
          files: ["**/internal/salt/**"]
          deny:
            - pkg: github.com/admissiond/admissiond/internal/nomad
              desc: what orchestrators share belongs in the core
        salt-review:
          files: ["**/internal/salt/review/*.go", "**/internal/salt/offline/*.go"]
          deny:
            - pkg: github.com/admissiond/admissiond/internal/salt$
              desc: a review asks Salt only through its facts
            - pkg: github.com/admissiond/admissiond/internal/salt/master
              desc: a review asks Salt only through its facts
        below-salt-review:
          files: ["**/internal/salt/compile/*.go", "**/internal/salt/replybody/*.go", "**/internal/salt/locate/*.go", "**/internal/salt/explain/*.go", "**/internal/salt/lowstate/*.go"]
          deny:
            - pkg: github.com/admissiond/admissiond/internal/salt/review
              desc: imports run from master and offline to review, and on to these
            - pkg: github.com/admissiond/admissiond/internal/salt/master
              desc: imports run from master and offline to review, and on to these
        below-proxy:
          files: ["**/errors/*.go", "**/rewrite/*.go", "**/policy/*.go"]
          deny:
            - pkg: github.com/admissiond/admissiond/proxy
              desc: imports run from proxy to policy, rewrite and errors
        below-policy:
          files: ["**/errors/*.go", "**/rewrite/*.go"]
          deny:
            - pkg: github.com/admissiond/admissiond/policy
              desc: imports run from policy to rewrite and errors
        fastrego:
          files: ["**/internal/fastrego/*.go", "!$test"]
          deny:
            - pkg: github.com/admissiond/admissiond
              desc: it knows only Rego
        below-rewrite:
          files: ["**/errors/*.go"]
          deny:
            - pkg: github.com/admissiond/admissiond/rewrite
              desc: imports run from rewrite to errors
    exhaustive:
      default-signifies-exhaustive: true
    gocritic:
      disabled-checks:
        - argOrder # takes a set of characters for a swapped argument
    gosec:
      excludes:
        - G101 # takes a header's name for a credential
        - G104 # errcheck covers it
        - G115 # flags every integer conversion
        - G304 # reading the files that the operator names is the job
        - G602 # cannot follow a loop's bounds
    importas:
      no-unaliased: true
      alias:
        - pkg: github.com/admissiond/admissiond/errors
          alias: diag
    nolintlint:
      require-explanation: true
      require-specific: true
    usetesting:
      os-mkdir-temp: false # a test's own folder can be too long for a Unix socket

  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      # These start programs, invent secrets and talk to servers that they set up themselves.
      - path: (_test\.go|^internal/lab/|^e2e/|^examples/|^bench/)
        linters: [gosec]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
