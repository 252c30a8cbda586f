version: "2"

linters:
  default: standard
  # .ci/run runs go vet itself.
  disable:
    - govet
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # Errors are read by users as they are, so some are whole sentences.
      checks: [all, -ST1005]
    revive:
      enable-default-rules: true
      rules:
        - name: error-strings
          disabled: true

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/weirstream/weir

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
