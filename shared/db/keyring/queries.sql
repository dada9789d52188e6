-- name: KeepFirstCheck :one
INSERT INTO master_key_check (sealed) VALUES (@sealed)
ON CONFLICT (only_row) DO UPDATE SET only_row = true
RETURNING sealed;
