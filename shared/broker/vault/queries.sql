-- name: Set :one
-- Set returns no row if the vault already has max_entries other entries.
INSERT INTO vault (name, origin, header, server, env, sealed)
SELECT @name, @origin, @header, @server, @env, @sealed
WHERE (SELECT count(*) FROM vault v WHERE v.name <> @name) < @max_entries::bigint
ON CONFLICT (name) DO UPDATE
SET origin = excluded.origin, header = excluded.header, server = excluded.server, env = excluded.env,
    sealed = excluded.sealed, updated_at = now()
RETURNING millis(updated_at) AS updated_at;

-- name: List :many
SELECT name, origin, header, server, env, millis(updated_at) AS updated_at FROM vault ORDER BY name;

-- name: Get :one
SELECT origin, header, server, env, sealed FROM vault WHERE name = @name;

-- name: Remove :execrows
DELETE FROM vault WHERE name = @name;
