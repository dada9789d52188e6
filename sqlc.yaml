# `make generate` compiles each package's queries.sql into its internal/store.
version: "2"
sql:
  - engine: postgresql
    schema: migrations
    queries: shared/access/queries.sql
    gen:
      go: &go
        out: shared/access/internal/store
        package: store
        sql_package: pgx/v5
        omit_unused_structs: true
        omit_sqlc_version: true
        emit_pointers_for_null_types: true
  - engine: postgresql
    schema: migrations
    queries: shared/keyring/queries.sql
    gen: {go: {<<: *go, out: shared/keyring/internal/store}}
  - engine: postgresql
    schema: migrations
    queries: shared/registry/queries.sql
    gen: {go: {<<: *go, out: shared/registry/internal/store}}
  - engine: postgresql
    schema: migrations
    queries: [shared/queue/queries.sql, shared/queue/recent.sql]
    gen: {go: {<<: *go, out: shared/queue/internal/store}}
  - engine: postgresql
    schema: migrations
    queries: shared/tabtools/queries.sql
    gen: {go: {<<: *go, out: shared/tabtools/internal/store}}
  - engine: postgresql
    schema: migrations
    queries: [shared/audit/queries.sql, shared/audit/list.sql]
    gen: {go: {<<: *go, out: shared/audit/internal/store}}
  - engine: postgresql
    schema: migrations
    queries: shared/settings/queries.sql
    gen: {go: {<<: *go, out: shared/settings/internal/store}}
  - engine: postgresql
    schema: migrations
    queries: shared/mcpsession/queries.sql
    gen: {go: {<<: *go, out: shared/mcpsession/internal/store}}
  - engine: postgresql
    schema: migrations
    queries: shared/authserver/queries.sql
    gen: {go: {<<: *go, out: shared/authserver/internal/store}}
  - engine: postgresql
    schema: migrations
    queries: shared/vault/queries.sql
    gen: {go: {<<: *go, out: shared/vault/internal/store}}
  - engine: postgresql
    schema: migrations
    queries: shared/broker/queries.sql
    gen: {go: {<<: *go, out: shared/broker/internal/store}}
  - engine: postgresql
    schema: migrations
    queries: shared/backups/queries.sql
    gen: {go: {<<: *go, out: shared/backups/internal/store}}
  - engine: postgresql
    schema: migrations
    queries: shared/push/queries.sql
    gen: {go: {<<: *go, out: shared/push/internal/store}}
  - engine: postgresql
    schema: migrations
    queries: shared/throttle/queries.sql
    gen: {go: {<<: *go, out: shared/throttle/internal/store}}
