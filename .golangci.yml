version: "2"

run:
  build-tags: [slow]

linters:
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam]
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
    depguard:
      # Imports go one way: local → functions → shared.
      rules:
        shared:
          files: ["**/shared/**", "**/migrations/**", "!$test"]
          deny:
            - {pkg: github.com/tabwire/tabwire/functions, desc: shared is below functions}
            - {pkg: github.com/tabwire/tabwire/local, desc: shared is below local}
        functions:
          files: ["**/functions/*/*.go", "!$test"]
          deny:
            - {pkg: github.com/tabwire/tabwire/functions, desc: no function imports another}
            - {pkg: github.com/tabwire/tabwire/local, desc: functions are below local}
            - {pkg: github.com/jackc/pgx, desc: SQL belongs to the shared package that owns the table}
        protocol:
          files: ["**/shared/mcp/server/**", "!$test"]
          deny:
            - {pkg: github.com/tabwire/tabwire/shared/app/bridge, desc: the MCP protocol knows nothing of tabs}
            - {pkg: github.com/tabwire/tabwire/shared/tabs/queue, desc: the MCP protocol knows nothing of tabs}
            - {pkg: github.com/tabwire/tabwire/shared/tabs/registry, desc: the MCP protocol knows nothing of tabs}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [goimports]
  settings:
    goimports:
      local-prefixes: [github.com/tabwire/tabwire]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
