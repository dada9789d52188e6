-- name: Store :exec
-- Only the client's owner may; an answer to list-tools never replaces a pushed catalog.
-- Of one client's catalogs in a batch, the last wins.
INSERT INTO catalogs (client_id, tools, pushed, fetched_at)
SELECT DISTINCT ON (c.id) c.id, (@tools::bytea[])[sent.n], sent.pushed, now()
FROM (SELECT unnest(@client_ids::text[]) AS client_id, unnest(@owners::text[]) AS owner,
             unnest(@pushed::boolean[]) AS pushed, generate_subscripts(@client_ids::text[], 1) AS n) sent
JOIN clients c ON c.id = sent.client_id AND c.owner = sent.owner AND c.admission = 'admitted'
ORDER BY c.id, sent.pushed DESC, sent.n DESC
ON CONFLICT (client_id) DO UPDATE
SET tools = excluded.tools, pushed = excluded.pushed, fetched_at = now(), revision = catalogs.revision + 1
WHERE excluded.pushed OR NOT catalogs.pushed;

-- name: MarkStale :exec
UPDATE catalogs SET pushed = false, fetched_at = NULL, revision = revision + 1 WHERE client_id = @client_id;

-- name: Get :many
SELECT wanted.id::text AS client_id, k.tools, coalesce(k.pushed, false)::boolean AS pushed,
       coalesce(k.revision, 0)::bigint AS revision, millis(now()) AS now,
       coalesce(k.pushed OR k.fetched_at > now() - interval '5 seconds', false)::boolean AS fresh
FROM (SELECT unnest(@client_ids::text[]) AS id) wanted LEFT JOIN catalogs k ON k.client_id = wanted.id;
