-- name: TouchCatalogs :many
-- Marks catalogs as fresh, and locks them. Only a client's owner may store its catalog,
-- and an answer to list-tools never replaces a pushed one. Each client is named at most once.
INSERT INTO catalogs (client_id, pushed, fetched_at)
SELECT c.id, sent.pushed, now()
FROM (SELECT unnest(@client_ids::text[]) AS client_id, unnest(@owners::text[]) AS owner,
             unnest(@pushed::boolean[]) AS pushed) sent
JOIN clients c ON c.id = sent.client_id AND c.owner = sent.owner AND c.admission = 'admitted'
ORDER BY c.id
ON CONFLICT (client_id) DO UPDATE
SET pushed = excluded.pushed, fetched_at = now(), revision = catalogs.revision + 1
WHERE excluded.pushed OR NOT catalogs.pushed
RETURNING client_id, tools_hash, (SELECT c.owner FROM clients c WHERE c.id = catalogs.client_id)::text AS owner;

-- name: ClearTools :exec
-- Deletes the tools of catalogs that have changed, and notes the hash of what replaces them.
WITH cleared AS (
    DELETE FROM tab_tools WHERE client_id = ANY(@client_ids::text[])
)
UPDATE catalogs k SET tools_hash = (@tools_hashes::text[])[array_position(@client_ids::text[], k.client_id)]
WHERE k.client_id = ANY(@client_ids::text[]);

-- name: AddTools :exec
INSERT INTO tab_tools (client_id, name, name_hash, position, definition, definition_hash)
SELECT unnest(@client_ids::text[]), unnest(@names::text[]), unnest(@name_hashes::text[]),
       unnest(@positions::integer[]), unnest(@definitions::bytea[]), unnest(@definition_hashes::text[]);

-- name: MarkStale :exec
UPDATE catalogs SET pushed = false, fetched_at = NULL, revision = revision + 1 WHERE client_id = @client_id;

-- name: GetCatalogs :many
-- Returns a row for every id, in order, also where no catalog is stored.
SELECT coalesce(k.pushed, false)::boolean AS pushed, coalesce(k.revision, 0)::bigint AS revision, millis(now()) AS now,
       coalesce(k.pushed OR k.fetched_at > now() - interval '5 seconds', false)::boolean AS fresh,
       ARRAY(SELECT t.definition FROM tab_tools t WHERE t.client_id = wanted.id ORDER BY t.position)::bytea[] AS tools
FROM (SELECT unnest(@client_ids::text[]) AS id, generate_subscripts(@client_ids::text[], 1) AS n) wanted
LEFT JOIN catalogs k ON k.client_id = wanted.id
ORDER BY wanted.n;

-- name: GetTool :one
SELECT t.definition, t.definition_hash, k.pushed
FROM tab_tools t JOIN catalogs k ON k.client_id = t.client_id
WHERE t.client_id = @client_id AND t.name = @name;

-- name: FindOffers :many
-- Finds tools by the hashes of their names, in open and closed tabs.
SELECT t.definition, t.definition_hash, k.pushed,
       c.id, c.owner, c.origin, c.label, millis(c.connected_at) AS connected_at, p.state
FROM tab_tools t
JOIN catalogs k ON k.client_id = t.client_id
JOIN clients c ON c.id = t.client_id
JOIN presence p ON p.client_id = t.client_id
WHERE t.name_hash = ANY(@name_hashes::text[]) AND c.registered AND c.admission = 'admitted';
