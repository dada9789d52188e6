-- name: KeepFirstKey :one
-- KeepFirstKey stores the key unless one exists, and returns whichever is stored.
INSERT INTO push_key (public_key, sealed) VALUES (@public_key, @sealed)
ON CONFLICT (only_row) DO UPDATE SET only_row = true
RETURNING public_key, sealed;

-- name: LockOwner :exec
-- LockOwner serializes one owner's subscribing, so that together they cannot exceed the limit.
SELECT pg_advisory_xact_lock(hashtext('tabwire push'), hashtext(@owner::text));

-- name: FreeEndpoint :exec
-- FreeEndpoint deletes a subscription that is no longer live, so that another subject can use its endpoint.
DELETE FROM push_subscriptions s
WHERE s.endpoint = @endpoint AND NOT EXISTS (SELECT FROM live_subscriptions l WHERE l.id = s.id);

-- name: Subscribe :one
-- Subscribe returns no row if the endpoint belongs to another subject.
INSERT INTO push_subscriptions AS s (endpoint, owner, client_id, label, p256dh, sealed_auth)
VALUES (@endpoint, @owner, nullif(@client_id::text, ''), @label, @p256dh, @sealed_auth)
ON CONFLICT (endpoint) DO UPDATE
SET client_id = coalesce(excluded.client_id, s.client_id), label = coalesce(nullif(excluded.label, ''), s.label),
    p256dh = excluded.p256dh, sealed_auth = excluded.sealed_auth, renewed_at = now()
WHERE s.owner = excluded.owner
RETURNING (client_id IS NOT NULL)::boolean AS has_client;

-- name: Count :one
SELECT count(*) FROM push_subscriptions WHERE owner = @owner;

-- name: List :many
SELECT * FROM live_subscriptions WHERE @everyone::boolean OR owner = @owner ORDER BY id DESC;

-- name: OfDevice :many
-- OfDevice selects the subscriptions that can reach a client, best first. Other subscriptions of its owner
-- count only if the owner is a paired device, since only that is known to be a single browser.
SELECT s.* FROM clients c
JOIN live_subscriptions s ON s.client_id = c.id OR (s.owner = c.owner AND starts_with(c.owner, @device_prefix::text))
WHERE c.id = @client_id AND c.admission = 'admitted'
ORDER BY s.client_id = c.id DESC, s.label = c.label DESC, s.renewed_at DESC, s.id DESC;

-- name: Delete :exec
DELETE FROM push_subscriptions WHERE id = @id;

-- name: Revoke :exec
-- A subscription that names no client could belong to any client of its owner, so revoking any of them
-- deletes it.
DELETE FROM push_subscriptions s
WHERE s.owner = @owner OR s.client_id = ANY(@client_ids::text[])
   OR (s.client_id IS NULL AND s.owner IN (SELECT c.owner FROM clients c WHERE c.id = ANY(@client_ids::text[])));
