version: "2"
run:
  tests: true
  build-tags: [ci]
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
  settings:
    misspell:
      ignore-rules: [statics]
    gocritic:
      # Short functions use the papers' symbols, capitals included.
      disabled-checks: [captLocal]
  exclusions:
    generated: strict
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
