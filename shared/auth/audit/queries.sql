-- name: Write :exec
-- Inserts rows, or completes those that were started.
INSERT INTO audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id,
                   arguments_hash, outcome, latency_ms, size)
SELECT unnest(@ids::text[]), unnest(@vias::text[]), unnest(@subjects::text[]), unnest(@clients::text[]),
       unnest(@acting_subjects::text[]), unnest(@acting_clients::text[]), unnest(@tools::text[]),
       unnest(@commands::text[]), unnest(@targets::text[]), unnest(@command_ids::text[]),
       unnest(@arguments_hashes::text[]), unnest(@outcomes::text[]),
       unnest(@latencies_ms::bigint[]), unnest(@sizes::bigint[])
ON CONFLICT (id) DO UPDATE
SET command = excluded.command, target = excluded.target, command_id = excluded.command_id,
    arguments_hash = excluded.arguments_hash, outcome = excluded.outcome,
    latency_ms = excluded.latency_ms, size = excluded.size;

-- name: Erase :execrows
DELETE FROM audit WHERE id = ANY(ARRAY(
    SELECT old.id FROM audit old WHERE old.id < @before_id LIMIT @rows_max FOR UPDATE SKIP LOCKED
));
