-- Tabwire 0.1.0, from `make stored-release`. Every secret here is for tests only.
SELECT pg_catalog.set_config('search_path', '', false);
CREATE FUNCTION public.millis(moment timestamp with time zone) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN COALESCE((floor((date_part('epoch'::text, moment) * (1000)::double precision)))::bigint, (0)::bigint);
CREATE TABLE public.active_clients (
    principal text NOT NULL COLLATE pg_catalog."C",
    client_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.audit (
    id text NOT NULL COLLATE pg_catalog."C",
    via text NOT NULL,
    subject text NOT NULL,
    client text NOT NULL,
    acting_subject text NOT NULL,
    acting_client text NOT NULL,
    tool text NOT NULL,
    command text NOT NULL,
    target text NOT NULL,
    command_id text NOT NULL,
    arguments_hash text NOT NULL,
    outcome text NOT NULL,
    latency_ms bigint NOT NULL,
    size bigint NOT NULL
);
CREATE TABLE public.backup_files (
    backup_key text NOT NULL COLLATE pg_catalog."C",
    path text NOT NULL COLLATE pg_catalog."C",
    folder boolean NOT NULL,
    size bigint NOT NULL,
    promised bigint NOT NULL,
    parts bigint NOT NULL,
    sha256 text NOT NULL,
    hash_state bytea
);
CREATE TABLE public.backup_parts (
    backup_key text NOT NULL COLLATE pg_catalog."C",
    path text NOT NULL COLLATE pg_catalog."C",
    start bigint NOT NULL,
    size bigint NOT NULL,
    blob text NOT NULL,
    sha256 bytea NOT NULL
);
CREATE TABLE public.backups (
    key text NOT NULL COLLATE pg_catalog."C",
    client_id text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    command_id text NOT NULL COLLATE pg_catalog."C",
    location text NOT NULL,
    state text DEFAULT 'open'::text NOT NULL,
    manifest bytea,
    files bigint DEFAULT 0 NOT NULL,
    pieces bigint DEFAULT 0 NOT NULL,
    bytes bigint DEFAULT 0 NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT backups_state_check CHECK ((state = ANY (ARRAY['open'::text, 'complete'::text, 'abandoned'::text, 'deleted'::text])))
);
CREATE TABLE public.catalogs (
    client_id text NOT NULL COLLATE pg_catalog."C",
    tools bytea NOT NULL,
    pushed boolean NOT NULL,
    revision bigint DEFAULT 1 NOT NULL,
    fetched_at timestamp with time zone
);
CREATE TABLE public.clients (
    id text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    origin text NOT NULL,
    admission text NOT NULL,
    registered boolean DEFAULT false NOT NULL,
    label text DEFAULT ''::text NOT NULL,
    capabilities text[] DEFAULT '{}'::text[] NOT NULL,
    version text DEFAULT ''::text NOT NULL,
    peer_id text DEFAULT ''::text NOT NULL,
    connected_at timestamp with time zone DEFAULT now() NOT NULL,
    last_seen timestamp with time zone DEFAULT now() NOT NULL,
    reconnect_until timestamp with time zone,
    CONSTRAINT clients_admission_check CHECK ((admission = ANY (ARRAY['pending'::text, 'admitted'::text, 'revoked'::text])))
);
CREATE TABLE public.commands (
    id text NOT NULL COLLATE pg_catalog."C",
    client_id text NOT NULL COLLATE pg_catalog."C",
    caller text NOT NULL COLLATE pg_catalog."C",
    idempotency_key text NOT NULL COLLATE pg_catalog."C",
    request_hash bytea,
    action text NOT NULL,
    args bytea NOT NULL,
    awaits_client boolean NOT NULL,
    detached boolean NOT NULL,
    state text NOT NULL,
    cause text DEFAULT ''::text NOT NULL,
    result bytea,
    cancel_requested boolean DEFAULT false NOT NULL,
    waiter text NOT NULL,
    owner text NOT NULL,
    stream_id text NOT NULL,
    load_id text NOT NULL,
    deliveries integer NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    deadline timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    ticket text DEFAULT ''::text NOT NULL,
    progress bytea[],
    question_seq integer DEFAULT 0 NOT NULL,
    question bytea,
    answer bytea
);
ALTER TABLE ONLY public.commands ALTER COLUMN args SET STORAGE EXTERNAL;
ALTER TABLE ONLY public.commands ALTER COLUMN result SET STORAGE EXTERNAL;
CREATE TABLE public.control_token (
    only_row boolean DEFAULT true NOT NULL,
    hash bytea NOT NULL,
    sealed text NOT NULL,
    CONSTRAINT control_token_only_row_check CHECK (only_row)
);
CREATE TABLE public.devices (
    id text NOT NULL COLLATE pg_catalog."C",
    token_hash bytea NOT NULL,
    label text NOT NULL,
    origin text NOT NULL,
    paired_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.instances (
    id text NOT NULL COLLATE pg_catalog."C",
    renewed_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE VIEW public.leases AS
 SELECT instances.id AS instance_id,
    (instances.renewed_at > (now() - '00:00:10'::interval)) AS live,
    (instances.renewed_at > (now() - '00:00:38'::interval)) AS recent
   FROM public.instances;
CREATE TABLE public.streams (
    id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    client_id text NOT NULL COLLATE pg_catalog."C",
    instance_id text NOT NULL COLLATE pg_catalog."C",
    load_id text NOT NULL,
    transport text NOT NULL,
    promotable boolean NOT NULL
);
CREATE VIEW public.presence AS
 SELECT c.id AS client_id,
    c.owner,
    heard.lately AS heard,
        CASE
            WHEN (c.admission <> 'admitted'::text) THEN c.admission
            WHEN (NOT heard.lately) THEN 'offline'::text
            WHEN newest.live THEN 'connected'::text
            WHEN (newest.recent OR (c.reconnect_until > now())) THEN 'reconnecting'::text
            ELSE 'offline'::text
        END AS state,
    COALESCE(newest.id, ''::text) AS stream_id,
    COALESCE(newest.instance_id, ''::text) AS instance_id,
    COALESCE(newest.load_id, ''::text) AS load_id,
    COALESCE(newest.transport, ''::text) AS transport
   FROM ((public.clients c
     CROSS JOIN LATERAL ( SELECT (c.last_seen > (now() - '00:01:30'::interval)) AS lately) heard)
     LEFT JOIN LATERAL ( SELECT s.id,
            s.instance_id,
            s.load_id,
            s.transport,
            l.live,
            l.recent
           FROM (public.streams s
             JOIN public.leases l ON ((l.instance_id = s.instance_id)))
          WHERE (s.client_id = c.id)
          ORDER BY l.live DESC, l.recent DESC, s.seq DESC
         LIMIT 1) newest ON (true));
CREATE VIEW public.due_commands AS
 SELECT c.id,
    c.client_id,
    c.state,
    c.deliveries,
    c.created_at,
    octet_length(c.args) AS bytes,
    p.stream_id,
    p.instance_id,
    p.load_id
   FROM (public.commands c
     JOIN public.presence p ON (((p.client_id = c.client_id) AND (p.owner = c.owner) AND (p.state = 'connected'::text))))
  WHERE ((c.ended_at IS NULL) AND (c.deadline > now()) AND ((c.state = 'queued'::text) OR ((c.load_id <> ''::text) AND (c.load_id = p.load_id) AND (c.stream_id <> p.stream_id))));
CREATE TABLE public.launch_tokens (
    hash bytea NOT NULL,
    launch_id text NOT NULL COLLATE pg_catalog."C",
    slug text NOT NULL COLLATE pg_catalog."C",
    resource text NOT NULL,
    url text NOT NULL,
    scopes text[] NOT NULL,
    tools text[] NOT NULL,
    key text NOT NULL,
    certificate text NOT NULL,
    issuer text NOT NULL,
    sealed text NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    withdrawn boolean DEFAULT false NOT NULL,
    tried_at timestamp with time zone
);
CREATE TABLE public.launches (
    id text NOT NULL COLLATE pg_catalog."C",
    persona_id text NOT NULL COLLATE pg_catalog."C",
    servers bytea DEFAULT '\x5b5d'::bytea NOT NULL,
    sealed_keys text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    ceiling_at timestamp with time zone NOT NULL,
    lease_until timestamp with time zone,
    torn_down_at timestamp with time zone,
    ends_at timestamp with time zone GENERATED ALWAYS AS (LEAST(ceiling_at, lease_until, torn_down_at)) STORED NOT NULL
);
CREATE VIEW public.launch_token_states AS
 SELECT t.hash,
    t.launch_id,
    t.slug,
    t.resource,
    t.url,
    t.scopes,
    t.tools,
    t.key,
    t.certificate,
    t.issuer,
    t.sealed,
    t.expires_at,
    t.withdrawn,
    t.tried_at,
    ((NOT t.withdrawn) AND (l.ends_at > now())) AS live
   FROM (public.launch_tokens t
     JOIN public.launches l ON ((l.id = t.launch_id)))
  WHERE (t.expires_at > now());
CREATE TABLE public.push_subscriptions (
    id bigint NOT NULL,
    endpoint text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    client_id text COLLATE pg_catalog."C",
    label text NOT NULL,
    p256dh text NOT NULL,
    sealed_auth text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    renewed_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE VIEW public.live_subscriptions AS
 SELECT s.id,
    s.endpoint,
    s.owner,
    COALESCE(s.client_id, ''::text) AS client_id,
    COALESCE(NULLIF(s.label, ''::text), c.label, ''::text) AS label,
    s.p256dh,
    s.sealed_auth,
    public.millis(s.created_at) AS created_at,
    public.millis(s.renewed_at) AS renewed_at
   FROM (public.push_subscriptions s
     LEFT JOIN public.clients c ON ((c.id = s.client_id)))
  WHERE ((s.client_id IS NULL) OR ((c.owner = s.owner) AND (c.admission = 'admitted'::text)));
CREATE TABLE public.master_key_check (
    only_row boolean DEFAULT true NOT NULL,
    sealed text NOT NULL,
    CONSTRAINT master_key_check_only_row_check CHECK (only_row)
);
CREATE TABLE public.mcp_requests (
    id text NOT NULL COLLATE pg_catalog."C",
    session_id text NOT NULL COLLATE pg_catalog."C",
    waiter text NOT NULL,
    reply bytea
);
CREATE TABLE public.mcp_servers (
    slug text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL,
    spec bytea NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone
);
CREATE TABLE public.mcp_sessions (
    id text NOT NULL COLLATE pg_catalog."C",
    principal text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL,
    capabilities bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.oauth_clients (
    id text NOT NULL COLLATE pg_catalog."C",
    metadata bytea NOT NULL,
    secret_hash bytea,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    stored_at timestamp with time zone DEFAULT now() NOT NULL,
    used_at timestamp with time zone
);
CREATE TABLE public.oauth_grants (
    id text NOT NULL COLLATE pg_catalog."C",
    client_id text NOT NULL COLLATE pg_catalog."C",
    client_name text NOT NULL,
    resource text NOT NULL,
    scopes text[] NOT NULL,
    code_hash bytea NOT NULL,
    challenge text NOT NULL,
    redirect_uri text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    used_at timestamp with time zone,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.oauth_refresh_tokens (
    hash bytea NOT NULL,
    grant_id text NOT NULL COLLATE pg_catalog."C",
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    rotated_at timestamp with time zone
);
CREATE TABLE public.oauth_spent (
    id text NOT NULL COLLATE pg_catalog."C",
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.owner_password (
    only_row boolean DEFAULT true NOT NULL,
    hash text NOT NULL,
    CONSTRAINT owner_password_only_row_check CHECK (only_row)
);
CREATE TABLE public.pairing_codes (
    hash bytea NOT NULL,
    label text NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.personas (
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    boot_prompt text NOT NULL,
    bindings jsonb DEFAULT '[]'::jsonb NOT NULL
);
CREATE TABLE public.push_key (
    only_row boolean DEFAULT true NOT NULL,
    public_key text NOT NULL,
    sealed text NOT NULL,
    CONSTRAINT push_key_only_row_check CHECK (only_row)
);
ALTER TABLE public.push_subscriptions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.push_subscriptions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.settings (
    key text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.signing_keys (
    id text NOT NULL COLLATE pg_catalog."C",
    public bytea NOT NULL,
    sealed text NOT NULL,
    retired_at timestamp with time zone
);
ALTER TABLE public.streams ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.streams_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.tabwire_migrations (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.tabwire_migrations ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.tabwire_migrations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.throttles (
    key text NOT NULL COLLATE pg_catalog."C",
    attempts integer NOT NULL,
    ends_at timestamp with time zone NOT NULL
);
CREATE TABLE public.vault (
    name text NOT NULL COLLATE pg_catalog."C",
    origin text NOT NULL,
    header text NOT NULL,
    server text NOT NULL,
    env text NOT NULL,
    sealed text NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);
INSERT INTO public.active_clients (principal, client_id) VALUES ('control', 'notes');
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS6GXC4B5038CCGTNGWFQ', 'rest', 'control', '', '', '', 'PUT /api/settings/{key}', '', 'mcp_gateway_audit_retention', '', '82d9a2a5fbc934f84bd0df7fd32f1252', 'ok', 11, 90);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS6H96WTAMY27WM09TNFH', 'rest', 'control', '', '', '', 'PUT /api/settings/{key}', '', 'mcp_gateway_instance', '', '5318492a60e0700f93f9a9009564b821', 'ok', 4, 81);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS6HKQKQEG0M3Q24FNTR3', 'rest', 'control', '', '', '', 'POST /api/control/pairings', '', '', '', 'a0989baa210d8d58c84b52f6f4d0943e', 'ok', 7, 137);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS6JBEHC3NQZ6BJJ2BTED', 'rest', 'device:6gszggg24c', '', '', '', 'POST /api/control/pair', '', '', '', '', 'ok', 0, 0);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS6JM51YR1X9CCWGPRMB3', 'rest', 'control', '', '', '', 'POST /api/control/pairings', '', '', '', 'bb6bf0a2f6de386aed1076830257e098', 'ok', 1, 137);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS6PM5VYETH056EYJGPTR', 'mcp', 'control', '', '', '', 'shadowclaw_server_set_active_client', '', 'notes', '', '63fb87105740df72c3c4dd0c994bdd87', 'ok', 14, 26);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS6QAE8824YGSECH8HCRR', 'mcp', 'control', '', '', '', 'shadowclaw_client_add', 'add', 'notes', '01MARXS6QK1S1BYYZKZMGRFNGY', 'a0989baa210d8d58c84b52f6f4d0943e', 'ok', 31, 12);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS6RBPBWMQCVQXGZTVT87', 'rest', 'control', '', '', '', 'POST /api/control/command', 'invoke-tool add', 'notes', '01MARXS6RBAG47ECC934N0YP0G', '52354c1136d5faffd5c9f3effcf1212b', 'running', 9, 155);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS6Y19JBGF39NMFSCSDM6', 'rest', 'control', '', '', '', 'POST /api/control/command', 'invoke-tool add', 'notes', '01MARXS6Y14PVTCDS2PJ94XE5D', '3f4d0135a9353d83ab5a63c79ea76684', 'running', 3, 177);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS6Z7VMTXKNXVM08VX983', 'rest', 'control', '', '', '', 'PUT /api/oauth/password', '', '', '', '', 'ok', 294, 2);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS7ENF690KZ3ZVW0Y066A', 'rest', 'owner', 'yevybakqf4s6snqghyzxhnhfhg', '', '', 'POST /oauth/authorize', 'tabs:read tabs:call backups:write broker:read broker:write audit:read', 'http://tabwire.localhost/mcp', '', '', 'ok', 1, 0);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS7GGEQJG5ZTM74GMZBMZ', 'rest', 'owner', 'yevybakqf4s6snqghyzxhnhfhg', '', '', 'revoke', 'access_token', '01MARXS7ENWT99R18KWZY0MP0W', '', '', 'ok', 0, 0);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS80F2PDR4FCXP3C5F1T4', 'rest', 'control', '', '', '', 'POST /api/oauth/keys/rotate', '', '', '', '', 'ok', 23, 38);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS81Z22BRMVTNEPFM68RH', 'rest', 'control', '', '', '', 'PUT /api/mcp/vault/{id}', '', 'key', '', 'bb9374d9b36943efc00e51be274347a8', 'ok', 6, 43);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS8275CBKVQX7Q65NERX6', 'rest', 'control', '', '', '', 'POST /api/mcp/local', '', 'files', '', 'c6446c468a3bff5cada9a552563e4040', 'ok', 14, 181);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS82QR39JD5PFRKQ1NRNT', 'rest', 'control', '', '', '', 'PUT /api/mcp/personas/{id}', '', 'keeper', '', 'a0989baa210d8d58c84b52f6f4d0943e', 'ok', 5, 61);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS837T76MT8HP6SAPRZ8H', 'rest', 'control', '', '', '', 'PUT /api/mcp/bindings/{id}', '', 'keeper', '', '8f09c1f136cdcd2818b7e57a31456902', 'ok', 8, 148);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS83QJWDF760FMY1XMPHX', 'rest', 'control', '', '', '', 'PUT /api/mcp/personas/{id}', '', 'keeper', '', '31593ad5135a73c825a664360ac993da', 'ok', 4, 214);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS83X4F0HKHVT7726ADPY', 'rest', 'control', '', '', '', 'POST /api/mcp/sessions/{id}/launch-config', '', 'ended', '', 'e888e8e4260c8c81dfdc1bd04be81232', 'ok', 31, 1743);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS84XGPM1T9REZJXF1H6X', 'rest', 'control', '', '', '', 'DELETE /api/mcp/sessions/{id}', '', 'ended', '', '', 'ok', 512, 516);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS8N0Q831FSR5ZM21PZM7', 'rest', 'control', '', '', '', 'POST /api/mcp/sessions/{id}/launch-config', '', 'running', '', 'e888e8e4260c8c81dfdc1bd04be81232', 'ok', 27, 1751);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARXS8PQ4XD88W0T02KMMVXX', 'mcp', 'control', '', '', '', 'work', 'work', 'tab', '01MARXS8PTM0SP10T9370KQWRF', 'a0989baa210d8d58c84b52f6f4d0943e', 'started', 0, 0);
INSERT INTO public.backup_files (backup_key, path, folder, size, promised, parts, sha256, hash_state) VALUES ('01MARXS6VB8R3XMSYWFBCWTYB6', 'folder/notes.txt', false, 24, 0, 2, '3d4a705b26cdc2521777f51cd24ef4671831e0dbc83ab5d079df4aae818e88da', '\x736861036a09e667bb67ae853c6ef372a54ff53a510e527f9b05688c1f83d9ab5be0cd19636166c3a9200020f09fa59b636166c3a9200020f09fa59b000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000018');
INSERT INTO public.backup_parts (backup_key, path, start, size, blob, sha256) VALUES ('01MARXS6VB8R3XMSYWFBCWTYB6', 'folder/notes.txt', 0, 12, '01MARXS6TWHEPZ3N80S8WTN03T', '\xadf029bd0af482dee586318c87e8f6dfd0d3b04033c75cb8924bb3e75dcadadf');
INSERT INTO public.backup_parts (backup_key, path, start, size, blob, sha256) VALUES ('01MARXS6VB8R3XMSYWFBCWTYB6', 'folder/notes.txt', 12, 12, '01MARXS6WB7HJHT052JAGRE4AJ', '\xadf029bd0af482dee586318c87e8f6dfd0d3b04033c75cb8924bb3e75dcadadf');
INSERT INTO public.backups (key, client_id, id, owner, command_id, location, state, manifest, files, pieces, bytes, changed_at) VALUES ('01MARXS6VB8R3XMSYWFBCWTYB6', 'notes', 'first', 'device:6gszggg24c', '', 'the data folder whose backups/id is IUWVNX77UTQY6TB3K7BYGHPN5A', 'complete', NULL, 1, 2, 24, '2026-12-26 10:19:14.730592+00');
INSERT INTO public.catalogs (client_id, tools, pushed, revision, fetched_at) VALUES ('stock', '\x5b7b226e616d65223a226f6c64227d5d', false, 1, '2026-12-26 10:19:14.481335+00');
INSERT INTO public.catalogs (client_id, tools, pushed, revision, fetched_at) VALUES ('notes', '\x5b7b226e616d65223a22616464227d5d', true, 1, '2026-12-26 10:19:14.511463+00');
INSERT INTO public.catalogs (client_id, tools, pushed, revision, fetched_at) VALUES ('tab', '\x5b7b226e616d65223a22776f726b227d5d', true, 1, '2026-12-26 10:19:16.556237+00');
INSERT INTO public.clients (id, owner, origin, admission, registered, label, capabilities, version, peer_id, connected_at, last_seen, reconnect_until) VALUES ('stock', 'origin:http://localhost:3000', 'http://localhost:3000', 'admitted', true, '', '{webmcp}', '1.2.3', '', '2026-12-26 10:19:14.421172+00', '2026-12-26 10:19:14.475952+00', NULL);
INSERT INTO public.clients (id, owner, origin, admission, registered, label, capabilities, version, peer_id, connected_at, last_seen, reconnect_until) VALUES ('pending', 'guest:https://stranger.github.io', 'https://stranger.github.io', 'pending', true, '', '{webmcp}', '1.2.3', '', '2026-12-26 10:19:14.477647+00', '2026-12-26 10:19:14.477647+00', NULL);
INSERT INTO public.clients (id, owner, origin, admission, registered, label, capabilities, version, peer_id, connected_at, last_seen, reconnect_until) VALUES ('notes', 'device:6gszggg24c', '', 'admitted', true, 'Label of notes', '{webmcp}', '1.2.3', '', '2026-12-26 10:19:14.503153+00', '2026-12-26 10:19:14.735504+00', '2026-12-26 10:19:14.738966+00');
INSERT INTO public.clients (id, owner, origin, admission, registered, label, capabilities, version, peer_id, connected_at, last_seen, reconnect_until) VALUES ('tab', 'control', '', 'admitted', true, '', '{webmcp}', '1.2.3', '', '2026-12-26 10:19:16.555116+00', '2026-12-26 10:19:16.555116+00', NULL);
INSERT INTO public.commands (id, client_id, caller, idempotency_key, request_hash, action, args, awaits_client, detached, state, cause, result, cancel_requested, waiter, owner, stream_id, load_id, deliveries, created_at, deadline, ended_at, ticket, progress, question_seq, question, answer) VALUES ('01MARXS6M6A4SAB4PQTGMPTYK7', 'stock', 'tabwire:catalogs', '08c4242b5f585628bb8cef8ede40e9895b8719eb8070aee2d96613583ee3904a/0/59942678', '\x285f0d10a73c1e77a70c69ae998f2a2c181227eb105c2d74b3ceb135dc1a3a4d', 'list-tools', '\x7b7d', false, false, 'succeeded', '', '\x7b22636f6d6d616e644964223a2230314d41525853364d36413453414234505154474d5054594b37222c2264617461223a7b22746f6f6c73223a5b7b226e616d65223a226f6c64227d5d7d2c2273756363657373223a747275657d', false, '01MARXS68R2YT2ZXN7NA9PAXYQ', 'origin:http://localhost:3000', '01MARXS6JPWVQPDE6G149H83RR', '', 1, '2026-12-26 10:19:14.451136+00', '2026-12-26 10:19:44.451136+00', '2026-12-26 10:19:14.47349+00', '', NULL, 0, NULL, NULL);
INSERT INTO public.commands (id, client_id, caller, idempotency_key, request_hash, action, args, awaits_client, detached, state, cause, result, cancel_requested, waiter, owner, stream_id, load_id, deliveries, created_at, deadline, ended_at, ticket, progress, question_seq, question, answer) VALUES ('01MARXS6QK1S1BYYZKZMGRFNGY', 'notes', 'control', '', NULL, 'invoke-tool', '\x7b22746f6f6c4e616d65223a22616464222c22696e707574223a7b7d7d', false, false, 'succeeded', '', '\x7b22636f6d6d616e644964223a2230314d4152585336514b3153314259595a4b5a4d4752464e4759222c2264617461223a7b22726573756c74223a226e6f74657320616464207b7d227d2c2273756363657373223a747275657d', false, '01MARXS68R2YT2ZXN7NA9PAXYQ', 'device:6gszggg24c', '01MARXS6NYYWA9XXMEJEDECEXN', 'load', 1, '2026-12-26 10:19:14.553876+00', '2026-12-26 10:29:14.553876+00', '2026-12-26 10:19:14.569082+00', '', NULL, 0, NULL, NULL);
INSERT INTO public.commands (id, client_id, caller, idempotency_key, request_hash, action, args, awaits_client, detached, state, cause, result, cancel_requested, waiter, owner, stream_id, load_id, deliveries, created_at, deadline, ended_at, ticket, progress, question_seq, question, answer) VALUES ('01MARXS6RBAG47ECC934N0YP0G', 'notes', 'control', '', NULL, 'invoke-tool', '\x7b22696e707574223a22636166c3a9205c753030303020f09fa59b222c22746f6f6c4e616d65223a22616464227d', false, true, 'succeeded', '', '\x7b22636f6d6d616e644964223a2230314d41525853365242414734374543433933344e3059503047222c2264617461223a7b22726573756c74223a226e6f7465732061646420636166c3a9205c753030303020f09fa59b227d2c2273756363657373223a747275657d', false, '01MARXS68R2YT2ZXN7NA9PAXYQ', 'device:6gszggg24c', '01MARXS6NYYWA9XXMEJEDECEXN', 'load', 1, '2026-12-26 10:19:14.579162+00', '2026-12-26 10:19:44.579162+00', '2026-12-26 10:19:14.585468+00', '', NULL, 0, NULL, NULL);
INSERT INTO public.commands (id, client_id, caller, idempotency_key, request_hash, action, args, awaits_client, detached, state, cause, result, cancel_requested, waiter, owner, stream_id, load_id, deliveries, created_at, deadline, ended_at, ticket, progress, question_seq, question, answer) VALUES ('01MARXS6Y14PVTCDS2PJ94XE5D', 'notes', 'control', '', NULL, 'invoke-tool', '\x7b22696e707574223a22636166c3a9205c753030303020f09fa59b222c22746f6f6c4e616d65223a22616464227d', true, true, 'queued', '', NULL, false, '01MARXS68R2YT2ZXN7NA9PAXYQ', 'device:6gszggg24c', '', '', 0, '2026-12-26 10:19:14.753931+00', '2026-12-27 10:19:14.753931+00', NULL, '', NULL, 0, NULL, NULL);
INSERT INTO public.commands (id, client_id, caller, idempotency_key, request_hash, action, args, awaits_client, detached, state, cause, result, cancel_requested, waiter, owner, stream_id, load_id, deliveries, created_at, deadline, ended_at, ticket, progress, question_seq, question, answer) VALUES ('01MARXS8PTM0SP10T9370KQWRF', 'tab', 'control', '', NULL, 'invoke-tool', '\x7b22746f6f6c4e616d65223a22776f726b222c22696e707574223a7b7d2c2263616e41736b223a747275657d', false, false, 'delivered', '', NULL, false, '01MARXS68R2YT2ZXN7NA9PAXYQ', 'control', '01MARXS8P2KNWCVAFM3RS0D43G', 'load', 1, '2026-12-26 10:19:16.570477+00', '2026-12-26 10:29:16.570477+00', NULL, '2D2AFFZM6EIYGG2H7R3UKVGRCW"call"', NULL, 1, '\x7b22636f6d6d616e644964223a2230314d415258533850544d305350313054393337304b51575246222c226d657373616765223a225768696368206f6e653f222c22726571756573746564536368656d61223a7b2274797065223a226f626a656374227d2c22736571223a317d', NULL);
INSERT INTO public.control_token (only_row, hash, sealed) VALUES (true, '\xfd65213ac4960506d7a6b4056bca1135074fe6932f7140adb3ac03b6073c0e95', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIn0..hWjQ57-XfdqMGDs5.W4xBYiSbD1KVj8oDO_0T00OPu5Q6UBwmR8Fmsncpfk9xyTTu-3VR3MqICr7zBy-H-UNsFTiu92C7gq241yAm9Q.DZnChoifD_kpMfoW6-xl_A');
INSERT INTO public.devices (id, token_hash, label, origin, paired_at) VALUES ('6gszggg24c', '\xedec163e0d270fe3c510c2bdf962e23565c0e96a55b78a24d5887f113ea363a9', '', '', '2026-12-26 10:19:14.376546+00');
INSERT INTO public.instances (id, renewed_at) VALUES ('01MARXS68R2YT2ZXN7NA9PAXYQ', '2026-12-26 10:19:16.546843+00');
INSERT INTO public.launch_tokens (hash, launch_id, slug, resource, url, scopes, tools, key, certificate, issuer, sealed, expires_at, withdrawn, tried_at) VALUES ('\x339ddc97f25a1788ffdd01608e98ab87d29f193f65181bb998bea4745ef1c86b', 'running', 'tabs', 'http://tabwire.localhost/mcp', 'http://tabwire.localhost/mcp', '{mcp:tabs:add}', '{add}', '', '', 'http://tabwire.localhost', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIn0..h1PbVi8XS0VLEQY0.Jv7d9Cu-siOke6c1uRvxKdtykr0agYIWE526r7nYgJJt5MW_FfDkClzG099-kwr7PpcTuCKiCpOS0xsbWYMdVyQ6knS7eh9_VKODx5rb3oXRJDcU-urpnaNg82i7cBYiPiCIZL8n07UJSiruCtJ8SZrEKapH9UhQjZtwO5dxaKRPXYFMetUl5OuxvVWBZimACoBpIj351df2G4yjRgNMRR-tkkwLhmmdkEofoaieVqWlF6lTz76evoqIqM1mRls7ZPWeEXvQMd9ci3_-5kUXpBhJjWuk3Si6ifYMa5EgkS0ia8-bsKEm8W5JcmAoqHWykNonSUGMPQ2zTw4StSjzrxQ0tGSovnDNUoc47n99LvCvMVpI4r6RMF0hCeHBqRA8KDl6oyoBrHxpXYDrmna9oTHssQ4psLhHyPjW-wyQumBnAPCQhd9nLrQ7OHQXX_9W1oVOuIRLWHvD9VbbyYQP7OKVc4RyEreaBteJrGfcE5y76ETrlekiY_4FOiJxMsQ5q3lu69_gh-PnrXBXGrwK1eyV41cwbNdjVVG5JSiaK8OA8oIGe1HHSFozSivyGdKIqqNdL1nOX2rgIyD5Fnr6E0XOgvHsrFVog2GFZCvWyYYMec1QRW9ajsf3YrBRk7Bo7BsvQj_6TwSreZraW3aqW6lhNvn3eQtl-NFOoeUVinF9RmxoBg.mXl8TgL50RtKdl5OlUlJDA', '2026-12-26 18:19:16.531885+00', false, NULL);
INSERT INTO public.launches (id, persona_id, servers, sealed_keys, created_at, ceiling_at, lease_until, torn_down_at) VALUES ('ended', 'keeper', '\x5b7b22736c7567223a2274616273222c227472616e73706f7274223a2268747470222c2275726c223a22687474703a2f2f746162776972652e6c6f63616c686f73742f6d6370222c2273636f706573223a5b226d63703a746162733a616464225d2c2272657175697265417070726f76616c223a747275652c22617070726f76616c526561736f6e223a22616464206973206e6f74206b6e6f776e206f72206e6f7420636f6e6e65637465642c20736f20697420636f756e7473206173206465737472756374697665227d2c7b22736c7567223a2266696c6573222c227472616e73706f7274223a22737464696f222c2273636f706573223a5b226d63703a66696c65733a2a225d2c2272657175697265417070726f76616c223a747275652c22617070726f76616c526561736f6e223a227468652073657276657220697320756e74727573746564227d5d', '', '2026-12-26 10:19:15.971083+00', '2026-12-26 18:19:15.971083+00', NULL, '2026-12-26 10:19:15.998321+00');
INSERT INTO public.launches (id, persona_id, servers, sealed_keys, created_at, ceiling_at, lease_until, torn_down_at) VALUES ('running', 'keeper', '\x5b7b22736c7567223a2274616273222c227472616e73706f7274223a2268747470222c2275726c223a22687474703a2f2f746162776972652e6c6f63616c686f73742f6d6370222c2273636f706573223a5b226d63703a746162733a616464225d2c2272657175697265417070726f76616c223a747275652c22617070726f76616c526561736f6e223a22616464206973206e6f74206b6e6f776e206f72206e6f7420636f6e6e65637465642c20736f20697420636f756e7473206173206465737472756374697665227d2c7b22736c7567223a2266696c6573222c227472616e73706f7274223a22737464696f222c2273636f706573223a5b226d63703a66696c65733a2a225d2c2272657175697265417070726f76616c223a747275652c22617070726f76616c526561736f6e223a227468652073657276657220697320756e74727573746564227d5d', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIn0..TOXAoMjCNREIzmcl.eQNk4E9aQOfa02AIn4AXXeALPxk4JbmGut15v9pi0FC6-cWFYgRGI9DYU_ICP94h-oazSCmb26uh1WX8U7CnE2jrPPD6fDkuPNcEHCa8gnXnGC2DRHREJm38ive9XjUgKoRdqnozedYxWODhncAFv_T7P9eg3pYYH-e3-mNrfS1lBctSK5Gl8Y9tkPCkZ_fyjewvLU5qwmw.yPKKr5vLehVrIRWJWIFSbw', '2026-12-26 10:19:16.514782+00', '2026-12-26 18:19:16.514782+00', NULL, NULL);
INSERT INTO public.master_key_check (only_row, sealed) VALUES (true, 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIn0..GxjXl0eMBaaOzaSy.vSi-nBthww.7cQky_B1F1Gb36YFIfDjeQ');
INSERT INTO public.mcp_requests (id, session_id, waiter, reply) VALUES ('01MARXS8QCMMCRNT5ZHBV59DX1', '2D2AFFZM6EIYGG2H7R3UKVGRCW', '01MARXS68R2YT2ZXN7NA9PAXYQ', NULL);
INSERT INTO public.mcp_servers (slug, source, spec, updated_at, expires_at) VALUES ('files', 'local', '\x7b22736c7567223a2266696c6573222c227472616e73706f7274223a22737464696f222c22636f6d6d616e64223a227365727665222c2274727573745f74696572223a22756e74727573746564222c2263726564656e7469616c223a227661756c743a6b6579227d', '2026-12-26 10:19:15.914289+00', NULL);
INSERT INTO public.mcp_sessions (id, principal, version, capabilities, expires_at) VALUES ('2D2AFFZM6EIYGG2H7R3UKVGRCW', 'control', '2025-11-25', '\x7b22656c696369746174696f6e223a7b7d7d', '2026-12-27 10:19:16.563102+00');
INSERT INTO public.oauth_clients (id, metadata, secret_hash, created_at, stored_at, used_at) VALUES ('yevybakqf4s6snqghyzxhnhfhg', '\x7b22636c69656e745f6964223a227965767962616b7166347336736e716768797a78686e68666867222c2272656469726563745f75726973223a5b2268747470733a2f2f686f73742e6578616d706c652f63616c6c6261636b225d2c22746f6b656e5f656e64706f696e745f617574685f6d6574686f64223a226e6f6e65227d', NULL, '2026-12-26 10:19:15.095727+00', '2026-12-26 10:19:15.095727+00', '2026-12-26 10:19:15.287084+00');
INSERT INTO public.oauth_grants (id, client_id, client_name, resource, scopes, code_hash, challenge, redirect_uri, created_at, used_at, expires_at) VALUES ('01MARXS7ENWT99R18KWZY0MP0W', 'yevybakqf4s6snqghyzxhnhfhg', '', 'http://tabwire.localhost/mcp', '{tabs:read,tabs:call,backups:write,broker:read,broker:write,audit:read}', '\x0deb1bc3af56b78034f3b28d492edb7488011990e597b6c2ce6c0490c831de47', 'U2mGDBjLnOmPgbmt0CGtHZApD7le9-Ti4E0yIS8OeA4', 'https://host.example/callback', '2026-12-26 10:19:15.287084+00', '2026-12-26 10:19:15.886744+00', '2027-01-25 10:19:15.886744+00');
INSERT INTO public.oauth_refresh_tokens (hash, grant_id, created_at, rotated_at) VALUES ('\x659d96a53e630e637214c32f6e5c234dd7c7a1cd196e6aba51368fa919dcb671', '01MARXS7ENWT99R18KWZY0MP0W', '2026-12-26 10:19:15.886744+00', NULL);
INSERT INTO public.oauth_refresh_tokens (hash, grant_id, created_at, rotated_at) VALUES ('\x22d4a461ae57c7c8f9b5033f7e9f7ff7b3dc8cbcc1a11e9b0fdf03b81ef4893b', '01MARXS7ENWT99R18KWZY0MP0W', '2026-12-26 10:19:15.312658+00', '2026-12-26 10:19:15.886744+00');
INSERT INTO public.oauth_spent (id, expires_at) VALUES ('01MARXS7FK8XW6DCH9R671GRMZ', '2026-12-26 11:29:15+00');
INSERT INTO public.oauth_spent (id, expires_at) VALUES ('01MARXS84F8WX2H0N9WAMFTJTW', '2026-12-26 18:29:15+00');
INSERT INTO public.owner_password (only_row, hash) VALUES (true, '$argon2id$v=19$m=19456,t=2,p=1$VEFHR043UVZXVldOTjZGU1hRS0o0VTZUWkQ$kGXGccmP32NTrBJa+WBp6kxo2Qrpufa3I87F+UIrOJQ');
INSERT INTO public.pairing_codes (hash, label, expires_at) VALUES ('\xf559bdcaf6da2c761e12f2d6ad7cf2e54c9b02e2d4b48743eec30b6f183bc964', 'demo', '2026-12-26 11:19:14.088987+00');
INSERT INTO public.pairing_codes (hash, label, expires_at) VALUES ('\x7281a864ba0121fd4ee05509157968a074e28c47fe78638d06f5656a00b86ae4', 'spare', '2026-12-26 11:19:14.389359+00');
INSERT INTO public.personas (id, name, boot_prompt, bindings) VALUES ('keeper', 'Keeper', 'Keep the notes tidy.', '[{"tool_allow": ["add"], "server_slug": "tabs", "require_approval": null}, {"tool_allow": null, "server_slug": "files", "require_approval": null}]');
INSERT INTO public.push_key (only_row, public_key, sealed) VALUES (true, 'BF7e9Arres87GVFkfUKOS1jvUKvuCMVaGk_HIRW45ZuUcF0dmN0ln0HeuxiAApFwZRkXFvW-B9JE92Fy9P6to44', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIn0..ZBKHdeTdjUkKr4we.27qQeNGVoSQQWkGH42T-tudgPV8a2WcJ9fJn52p3PqSVoqblc81b7Ak3GA.me1NAsw0OSOlzuqc_mLBhg');
INSERT INTO public.push_subscriptions (id, endpoint, owner, client_id, label, p256dh, sealed_auth, created_at, renewed_at) OVERRIDING SYSTEM VALUE VALUES (1, 'https://push.test/ENWP3D5IYUJDHLW7FQ2SNZF36W', 'device:6gszggg24c', 'notes', '', 'BN2jxCl2UekB-0BtW44tfLKVwypeF_QV25iCvAm-axJ3uX60l7lkjtmOMYbn_UCStdDmUh2PHh5UiXgEZHLk3pw', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIn0..YaRRpR5ew17DgH3L.TOqAh42CxY8A1kNZ8_bE7zcG1ZUwNA.7Ib4fbchcno0ACYn6JyUkg', '2026-12-26 10:19:14.761647+00', '2026-12-26 10:19:14.761647+00');
INSERT INTO public.settings (key, value) VALUES ('mcp_gateway_audit_retention', '438000h');
INSERT INTO public.settings (key, value) VALUES ('mcp_gateway_instance', 'stored');
INSERT INTO public.signing_keys (id, public, sealed, retired_at) VALUES ('01MARXS7FC9YFZ93CWNJK00SH9', '\x7b22757365223a22736967222c226b7479223a224543222c226b6964223a2230314d415258533746433959465a393343574e4a4b3030534839222c22637276223a22502d323536222c22616c67223a224553323536222c2278223a2268684f7657507036706876506f4166654b382d7a464a79664879315f455f2d6c466648507332676f5f7055222c2279223a222d4549394431303749704b382d794f6255364a646a6d454568475f41633847506869724345517847507541227d', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIn0..yPU1XRO-IbJsbsnM.cAn_7as6qQPm1fBVz-M9qON4gVbuEWRsHLypolVsDvwwIvJxjDpFwAcRoczO4u0vFIP7llGZejdyWfYwWAdBKHZm3-DUZ5D-nHqwxI-J2RwdJeMweF1aCyLo8pUWLNC46vLrwYSemgaw7j0XAbw3mptottJJQ1l_YERvEQK1AexkLebUqjuMDz2Yqt1M_sQ6JB-htBEJC9lZT1RJ0I1IbLIwuW1Vyf1F3f3VIRwL_GAF3cLUfX2S4ahmQiQxPmoxbz-gFkR1xvN0gkBcoZF4zAl6vbyaOPW5EPt7hETGPe8E3Pv9S7nJ3HPnaN6U.Jb6sfyiT2huGDzQGFBGRSg', '2026-12-26 10:19:15.85594+00');
INSERT INTO public.signing_keys (id, public, sealed, retired_at) VALUES ('01MARXS80KBV1ZS6F3RDDBGPRV', '\x7b22757365223a22736967222c226b7479223a224543222c226b6964223a2230314d4152585338304b4256315a533646335244444247505256222c22637276223a22502d323536222c22616c67223a224553323536222c2278223a225048376854796f5169746443547a453465664657485361314443364e4e58635f6e705848335a6331654b4d222c2279223a226b5057734544677436724249527073453765476f396c49484752666e73533631736c484232357636462d41227d', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIn0..yABmX6Y6afNYZU4u.oMfFvLsrpb2FcnxZzuydufUw8TCYOdwYKOUyeEn8_8UeDKK5xXTnJNujiWL8Ct5GU8AFT-cEZMJKMF2NTEIZ4zKVzR4HE4WRdIaKNIgoF03H4-SfdQDz5PXeq_GjIR61v6BJd5nMnPKFgBdg_Z_HTUPtlSSEPdvRBurtH0o0UKZWorW0Q5OeIKRFJxoVoaryEBeBWBxemsFkOpa25SgOm4XYuYxh8RwPTU-wP0Eg0et9LU9oZdXcBCgjjz3jQfGajH9mQNJ6Cx7_x8WWIR42PTXENUFiz9TKSzB6kRDPqN1qVYxYKytW4OBnpo63.y4k3KmCUSydGXiPqbqdQGg', NULL);
INSERT INTO public.streams (id, seq, client_id, instance_id, load_id, transport, promotable) OVERRIDING SYSTEM VALUE VALUES ('01MARXS6JPWVQPDE6G149H83RR', 1, 'stock', '01MARXS68R2YT2ZXN7NA9PAXYQ', '', 'sse', true);
INSERT INTO public.streams (id, seq, client_id, instance_id, load_id, transport, promotable) OVERRIDING SYSTEM VALUE VALUES ('01MARXS6MVTQZPJ79V5CS7X478', 2, 'pending', '01MARXS68R2YT2ZXN7NA9PAXYQ', '', 'sse', true);
INSERT INTO public.streams (id, seq, client_id, instance_id, load_id, transport, promotable) OVERRIDING SYSTEM VALUE VALUES ('01MARXS8P2KNWCVAFM3RS0D43G', 4, 'tab', '01MARXS68R2YT2ZXN7NA9PAXYQ', 'load', 'sse', true);
INSERT INTO public.tabwire_migrations (id, version_id, is_applied, tstamp) VALUES (1, 0, true, '2026-12-26 10:19:13.683089');
INSERT INTO public.tabwire_migrations (id, version_id, is_applied, tstamp) VALUES (2, 1, true, '2026-12-26 10:19:13.692759');
INSERT INTO public.tabwire_migrations (id, version_id, is_applied, tstamp) VALUES (3, 2, true, '2026-12-26 10:19:13.870622');
INSERT INTO public.tabwire_migrations (id, version_id, is_applied, tstamp) VALUES (4, 3, true, '2026-12-26 10:19:13.912072');
INSERT INTO public.tabwire_migrations (id, version_id, is_applied, tstamp) VALUES (5, 4, true, '2026-12-26 10:19:13.963272');
INSERT INTO public.tabwire_migrations (id, version_id, is_applied, tstamp) VALUES (6, 5, true, '2026-12-26 10:19:14.016798');
INSERT INTO public.tabwire_migrations (id, version_id, is_applied, tstamp) VALUES (7, 6, true, '2026-12-26 10:19:14.030741');
INSERT INTO public.tabwire_migrations (id, version_id, is_applied, tstamp) VALUES (8, 7, true, '2026-12-26 10:19:14.038527');
INSERT INTO public.throttles (key, attempts, ends_at) VALUES ('register  127.0.0.1', 1, '2026-12-26 10:34:15.094042+00');
INSERT INTO public.throttles (key, attempts, ends_at) VALUES ('register ', 1, '2026-12-26 10:34:15.09455+00');
INSERT INTO public.throttles (key, attempts, ends_at) VALUES ('login  127.0.0.1', 0, '2026-12-26 10:34:15.119712+00');
INSERT INTO public.throttles (key, attempts, ends_at) VALUES ('login ', 0, '2026-12-26 10:34:15.120041+00');
INSERT INTO public.vault (name, origin, header, server, env, sealed, updated_at) VALUES ('key', '', '', 'files', 'KEY', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIn0..tPAvnNzNwQCKZYkh.w22zfY2A0ZB5sh82e05K8agzQ2voTg.znvKALKGNGx3eAsixLWH5w', '2026-12-26 10:19:15.909725+00');
SELECT pg_catalog.setval('public.push_subscriptions_id_seq', 1, true);
SELECT pg_catalog.setval('public.streams_seq_seq', 4, true);
SELECT pg_catalog.setval('public.tabwire_migrations_id_seq', 8, true);
ALTER TABLE ONLY public.active_clients
    ADD CONSTRAINT active_clients_pkey PRIMARY KEY (principal);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.backup_files
    ADD CONSTRAINT backup_files_pkey PRIMARY KEY (backup_key, path);
ALTER TABLE ONLY public.backup_parts
    ADD CONSTRAINT backup_parts_pkey PRIMARY KEY (backup_key, path, start);
ALTER TABLE ONLY public.backups
    ADD CONSTRAINT backups_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.catalogs
    ADD CONSTRAINT catalogs_pkey PRIMARY KEY (client_id);
ALTER TABLE ONLY public.clients
    ADD CONSTRAINT clients_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.commands
    ADD CONSTRAINT commands_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.control_token
    ADD CONSTRAINT control_token_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.devices
    ADD CONSTRAINT devices_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.devices
    ADD CONSTRAINT devices_token_hash_key UNIQUE (token_hash);
ALTER TABLE ONLY public.instances
    ADD CONSTRAINT instances_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.launch_tokens
    ADD CONSTRAINT launch_tokens_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.launches
    ADD CONSTRAINT launches_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.master_key_check
    ADD CONSTRAINT master_key_check_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.mcp_requests
    ADD CONSTRAINT mcp_requests_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.mcp_servers
    ADD CONSTRAINT mcp_servers_pkey PRIMARY KEY (slug);
ALTER TABLE ONLY public.mcp_sessions
    ADD CONSTRAINT mcp_sessions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.oauth_clients
    ADD CONSTRAINT oauth_clients_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.oauth_grants
    ADD CONSTRAINT oauth_grants_code_hash_key UNIQUE (code_hash);
ALTER TABLE ONLY public.oauth_grants
    ADD CONSTRAINT oauth_grants_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.oauth_refresh_tokens
    ADD CONSTRAINT oauth_refresh_tokens_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.oauth_spent
    ADD CONSTRAINT oauth_spent_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.owner_password
    ADD CONSTRAINT owner_password_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.pairing_codes
    ADD CONSTRAINT pairing_codes_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.personas
    ADD CONSTRAINT personas_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.push_key
    ADD CONSTRAINT push_key_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.push_subscriptions
    ADD CONSTRAINT push_subscriptions_endpoint_key UNIQUE (endpoint);
ALTER TABLE ONLY public.push_subscriptions
    ADD CONSTRAINT push_subscriptions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.signing_keys
    ADD CONSTRAINT signing_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.streams
    ADD CONSTRAINT streams_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tabwire_migrations
    ADD CONSTRAINT tabwire_migrations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.throttles
    ADD CONSTRAINT throttles_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.vault
    ADD CONSTRAINT vault_pkey PRIMARY KEY (name);
CREATE INDEX backups_by_client ON public.backups USING btree (client_id);
CREATE UNIQUE INDEX backups_by_command ON public.backups USING btree (command_id) WHERE (command_id <> ''::text);
CREATE UNIQUE INDEX backups_by_name ON public.backups USING btree (id, client_id) WHERE (state <> 'deleted'::text);
CREATE INDEX clients_by_owner ON public.clients USING btree (owner);
CREATE INDEX clients_pending ON public.clients USING btree (connected_at) WHERE (admission = 'pending'::text);
CREATE UNIQUE INDEX commands_by_key ON public.commands USING btree (caller, idempotency_key) WHERE (idempotency_key <> ''::text);
CREATE INDEX commands_ended ON public.commands USING btree (detached, ended_at) WHERE (ended_at IS NOT NULL);
CREATE INDEX commands_unfinished ON public.commands USING btree (client_id) WHERE (ended_at IS NULL);
CREATE INDEX launch_tokens_by_launch ON public.launch_tokens USING btree (launch_id);
CREATE INDEX launches_by_end ON public.launches USING btree (ends_at);
CREATE INDEX mcp_requests_by_session ON public.mcp_requests USING btree (session_id);
CREATE INDEX mcp_sessions_by_principal ON public.mcp_sessions USING btree (principal);
CREATE INDEX oauth_refresh_tokens_by_grant ON public.oauth_refresh_tokens USING btree (grant_id);
CREATE INDEX push_subscriptions_by_client ON public.push_subscriptions USING btree (client_id);
CREATE INDEX push_subscriptions_by_owner ON public.push_subscriptions USING btree (owner);
CREATE UNIQUE INDEX signing_keys_one_current ON public.signing_keys USING btree ((true)) WHERE (retired_at IS NULL);
CREATE INDEX streams_by_client ON public.streams USING btree (client_id);
CREATE INDEX streams_by_instance ON public.streams USING btree (instance_id);
ALTER TABLE ONLY public.active_clients
    ADD CONSTRAINT active_clients_client_id_fkey FOREIGN KEY (client_id) REFERENCES public.clients(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.backup_files
    ADD CONSTRAINT backup_files_backup_key_fkey FOREIGN KEY (backup_key) REFERENCES public.backups(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.backup_parts
    ADD CONSTRAINT backup_parts_backup_key_path_fkey FOREIGN KEY (backup_key, path) REFERENCES public.backup_files(backup_key, path) ON DELETE CASCADE;
ALTER TABLE ONLY public.catalogs
    ADD CONSTRAINT catalogs_client_id_fkey FOREIGN KEY (client_id) REFERENCES public.clients(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.launch_tokens
    ADD CONSTRAINT launch_tokens_launch_id_fkey FOREIGN KEY (launch_id) REFERENCES public.launches(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.mcp_requests
    ADD CONSTRAINT mcp_requests_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.mcp_sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.oauth_refresh_tokens
    ADD CONSTRAINT oauth_refresh_tokens_grant_id_fkey FOREIGN KEY (grant_id) REFERENCES public.oauth_grants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.push_subscriptions
    ADD CONSTRAINT push_subscriptions_client_id_fkey FOREIGN KEY (client_id) REFERENCES public.clients(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.streams
    ADD CONSTRAINT streams_client_id_fkey FOREIGN KEY (client_id) REFERENCES public.clients(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.streams
    ADD CONSTRAINT streams_instance_id_fkey FOREIGN KEY (instance_id) REFERENCES public.instances(id) ON DELETE CASCADE;
