-- name: List :many
SELECT key, value FROM settings;

-- name: Set :exec
INSERT INTO settings (key, value) VALUES (@key, @value) ON CONFLICT (key) DO UPDATE SET value = excluded.value;

-- name: Unset :exec
DELETE FROM settings WHERE key = @key;
