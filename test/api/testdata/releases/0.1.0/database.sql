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
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP0MQ49428EYRWXZHMAQH', 'rest', 'control', '', '', '', 'PUT /api/settings/{key}', '', 'mcp_gateway_audit_retention', '', '82d9a2a5fbc934f84bd0df7fd32f1252', 'ok', 7, 90);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP0N7PDTC9EQFD16DFRE8', 'rest', 'control', '', '', '', 'PUT /api/settings/{key}', '', 'mcp_gateway_instance', '', '5318492a60e0700f93f9a9009564b821', 'ok', 1, 81);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP0NESGEE3S3E8D86JYZK', 'rest', 'control', '', '', '', 'POST /api/control/pairings', '', '', '', 'a0989baa210d8d58c84b52f6f4d0943e', 'ok', 2, 137);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP0NR3ZQ3177VE5SEEAQ2', 'rest', 'device:pyisssvjmi', '', '', '', 'POST /api/control/pair', '', '', '', '', 'ok', 0, 0);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP0NTAMSFSZ4H83FWSZN6', 'rest', 'control', '', '', '', 'POST /api/control/pairings', '', '', '', 'bb6bf0a2f6de386aed1076830257e098', 'ok', 9, 137);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP0TN5NEMJ4DYXQGDARQD', 'mcp', 'control', '', '', '', 'shadowclaw_server_set_active_client', '', 'notes', '', '63fb87105740df72c3c4dd0c994bdd87', 'ok', 13, 26);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP0V7WP82MC0S4S6VFN2R', 'mcp', 'control', '', '', '', 'shadowclaw_client_add', 'add', 'notes', '01MARZP0VDJEEJ7P7ZJHJKBFD6', 'a0989baa210d8d58c84b52f6f4d0943e', 'ok', 18, 12);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP0VW2V5G2DMK66S94JYA', 'rest', 'control', '', '', '', 'POST /api/control/command', 'invoke-tool add', 'notes', '01MARZP0VWEKSC3V8CP36H7YBE', '52354c1136d5faffd5c9f3effcf1212b', 'running', 0, 155);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP0YZK8D3VW0WG6Z35QRK', 'rest', 'control', '', '', '', 'POST /api/control/command', 'invoke-tool add', 'notes', '01MARZP0YZDY2FF23TCQFYCPQ4', '3f4d0135a9353d83ab5a63c79ea76684', 'running', 4, 177);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP0ZSMYK8GE3AZ0K57RWV', 'rest', 'control', '', '', '', 'PUT /api/oauth/password', '', '', '', '', 'ok', 677, 2);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP1SQA7EQQ6C9BNTQ6H19', 'rest', 'owner', 'fnvfyw3wzivukzugad2mws5j35', '', '', 'POST /oauth/authorize', 'tabs:read tabs:call backups:write broker:read broker:write audit:read', 'http://tabwire.localhost/mcp', '', '', 'ok', 0, 0);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP1TSMFP3NS501Q45K3Z0', 'rest', 'owner', 'fnvfyw3wzivukzugad2mws5j35', '', '', 'revoke', 'access_token', '01MARZP1SQMVR2PQ6821DYS48A', '', '', 'ok', 0, 0);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP2AMJDGTGBP7PXXSYP38', 'rest', 'control', '', '', '', 'POST /api/oauth/keys/rotate', '', '', '', '', 'ok', 1, 38);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP2BF35VK9SG4GHMTRC5D', 'rest', 'control', '', '', '', 'PUT /api/mcp/vault/{id}', '', 'key', '', 'bb9374d9b36943efc00e51be274347a8', 'ok', 3, 69);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP2BK17HV916CESJPE4P2', 'rest', 'control', '', '', '', 'POST /api/mcp/local', '', 'files', '', 'c6446c468a3bff5cada9a552563e4040', 'ok', 18, 181);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP2C9PTJBH1A3SXTTKSQZ', 'rest', 'control', '', '', '', 'PUT /api/mcp/personas/{id}', '', 'keeper', '', 'a0989baa210d8d58c84b52f6f4d0943e', 'ok', 5, 61);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP2CQ8B756XXXM6TYRDTG', 'rest', 'control', '', '', '', 'PUT /api/mcp/bindings/{id}', '', 'keeper', '', '8f09c1f136cdcd2818b7e57a31456902', 'ok', 6, 148);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP2D1G9J4Y5RF6M3GNWMF', 'rest', 'control', '', '', '', 'PUT /api/mcp/personas/{id}', '', 'keeper', '', '31593ad5135a73c825a664360ac993da', 'ok', 2, 214);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP2D46RA0DXD428JNQPJN', 'rest', 'control', '', '', '', 'POST /api/mcp/sessions/{id}/launch-config', '', 'ended', '', 'e888e8e4260c8c81dfdc1bd04be81232', 'ok', 12, 1743);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP2DSC64NQ7MAKRK1DQS1', 'rest', 'control', '', '', '', 'DELETE /api/mcp/sessions/{id}', '', 'ended', '', '', 'ok', 508, 516);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP2Y0TJ3JKE0NZK8FVPPQ', 'rest', 'control', '', '', '', 'POST /api/mcp/sessions/{id}/launch-config', '', 'running', '', 'e888e8e4260c8c81dfdc1bd04be81232', 'ok', 29, 1751);
INSERT INTO public.audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size) VALUES ('01MARZP2ZT0QB6VBP3Q7QZVKTV', 'mcp', 'control', '', '', '', 'work', 'work', 'tab', '01MARZP303XHDY48JGPN6G63QQ', 'a0989baa210d8d58c84b52f6f4d0943e', 'started', 0, 0);
INSERT INTO public.backup_files (backup_key, path, folder, size, promised, parts, sha256, hash_state) VALUES ('01MARZP0WMGDN96ZK2ZZ1Y33R7', 'folder/notes.txt', false, 24, 0, 2, '3d4a705b26cdc2521777f51cd24ef4671831e0dbc83ab5d079df4aae818e88da', '\x736861036a09e667bb67ae853c6ef372a54ff53a510e527f9b05688c1f83d9ab5be0cd19636166c3a9200020f09fa59b636166c3a9200020f09fa59b000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000018');
INSERT INTO public.backup_parts (backup_key, path, start, size, blob, sha256) VALUES ('01MARZP0WMGDN96ZK2ZZ1Y33R7', 'folder/notes.txt', 0, 12, '01MARZP0WC37G528MJZCHSNHM8', '\xadf029bd0af482dee586318c87e8f6dfd0d3b04033c75cb8924bb3e75dcadadf');
INSERT INTO public.backup_parts (backup_key, path, start, size, blob, sha256) VALUES ('01MARZP0WMGDN96ZK2ZZ1Y33R7', 'folder/notes.txt', 12, 12, '01MARZP0XBZ5KDYS02RB7KJ1WP', '\xadf029bd0af482dee586318c87e8f6dfd0d3b04033c75cb8924bb3e75dcadadf');
INSERT INTO public.backups (key, client_id, id, owner, command_id, location, state, manifest, files, pieces, bytes, changed_at) VALUES ('01MARZP0WMGDN96ZK2ZZ1Y33R7', 'notes', 'first', 'device:pyisssvjmi', '', 'the data folder whose backups/id is 52GZ5A22HQSQCNJAO6ENY22C2R', 'complete', NULL, 1, 2, 24, '2026-12-26 10:52:27.456795+00');
INSERT INTO public.catalogs (client_id, tools, pushed, revision, fetched_at) VALUES ('stock', '\x5b7b226e616d65223a226f6c64227d5d', false, 1, '2026-12-26 10:52:27.288738+00');
INSERT INTO public.catalogs (client_id, tools, pushed, revision, fetched_at) VALUES ('notes', '\x5b7b226e616d65223a22616464227d5d', true, 1, '2026-12-26 10:52:27.347749+00');
INSERT INTO public.catalogs (client_id, tools, pushed, revision, fetched_at) VALUES ('tab', '\x5b7b226e616d65223a22776f726b227d5d', true, 1, '2026-12-26 10:52:29.551774+00');
INSERT INTO public.clients (id, owner, origin, admission, registered, label, capabilities, version, peer_id, connected_at, last_seen, reconnect_until) VALUES ('stock', 'origin:http://localhost:3000', 'http://localhost:3000', 'admitted', true, '', '{webmcp}', '1.2.3', '', '2026-12-26 10:52:27.257225+00', '2026-12-26 10:52:27.283172+00', NULL);
INSERT INTO public.clients (id, owner, origin, admission, registered, label, capabilities, version, peer_id, connected_at, last_seen, reconnect_until) VALUES ('pending', 'guest:https://stranger.github.io', 'https://stranger.github.io', 'pending', true, '', '{webmcp}', '1.2.3', '', '2026-12-26 10:52:27.308111+00', '2026-12-26 10:52:27.308111+00', NULL);
INSERT INTO public.clients (id, owner, origin, admission, registered, label, capabilities, version, peer_id, connected_at, last_seen, reconnect_until) VALUES ('notes', 'device:pyisssvjmi', '', 'admitted', true, 'Label of notes', '{webmcp}', '1.2.3', '', '2026-12-26 10:52:27.33965+00', '2026-12-26 10:52:27.467796+00', '2026-12-26 10:52:27.477196+00');
INSERT INTO public.clients (id, owner, origin, admission, registered, label, capabilities, version, peer_id, connected_at, last_seen, reconnect_until) VALUES ('tab', 'control', '', 'admitted', true, '', '{webmcp}', '1.2.3', '', '2026-12-26 10:52:29.547102+00', '2026-12-26 10:52:29.547102+00', NULL);
INSERT INTO public.commands (id, client_id, caller, idempotency_key, request_hash, action, args, awaits_client, detached, state, cause, result, cancel_requested, waiter, owner, stream_id, load_id, deliveries, created_at, deadline, ended_at, ticket, progress, question_seq, question, answer) VALUES ('01MARZP0R3122DD03ZXF8QXFV5', 'stock', 'tabwire:catalogs', '08c4242b5f585628bb8cef8ede40e9895b8719eb8070aee2d96613583ee3904a/0/59942744', '\x285f0d10a73c1e77a70c69ae998f2a2c181227eb105c2d74b3ceb135dc1a3a4d', 'list-tools', '\x7b7d', false, false, 'succeeded', '', '\x7b22636f6d6d616e644964223a2230314d41525a50305233313232444430335a5846385158465635222c2264617461223a7b22746f6f6c73223a5b7b226e616d65223a226f6c64227d5d7d2c2273756363657373223a747275657d', false, '01MARZP0DYNFKDZRCG6WQP4HAE', 'origin:http://localhost:3000', '01MARZP0P5DVNNMCNMNP2GBXR0', '', 1, '2026-12-26 10:52:27.269098+00', '2026-12-26 10:52:57.269098+00', '2026-12-26 10:52:27.281358+00', '', NULL, 0, NULL, NULL);
INSERT INTO public.commands (id, client_id, caller, idempotency_key, request_hash, action, args, awaits_client, detached, state, cause, result, cancel_requested, waiter, owner, stream_id, load_id, deliveries, created_at, deadline, ended_at, ticket, progress, question_seq, question, answer) VALUES ('01MARZP0VDJEEJ7P7ZJHJKBFD6', 'notes', 'control', '', NULL, 'invoke-tool', '\x7b22746f6f6c4e616d65223a22616464222c22696e707574223a7b7d7d', false, false, 'succeeded', '', '\x7b22636f6d6d616e644964223a2230314d41525a503056444a45454a3750375a4a484a4b42464436222c2264617461223a7b22726573756c74223a226e6f74657320616464207b7d227d2c2273756363657373223a747275657d', false, '01MARZP0DYNFKDZRCG6WQP4HAE', 'device:pyisssvjmi', '01MARZP0SNS77HRCEHVTZRQ3RT', 'load', 1, '2026-12-26 10:52:27.378784+00', '2026-12-26 11:02:27.378784+00', '2026-12-26 10:52:27.385241+00', '', NULL, 0, NULL, NULL);
INSERT INTO public.commands (id, client_id, caller, idempotency_key, request_hash, action, args, awaits_client, detached, state, cause, result, cancel_requested, waiter, owner, stream_id, load_id, deliveries, created_at, deadline, ended_at, ticket, progress, question_seq, question, answer) VALUES ('01MARZP0VWEKSC3V8CP36H7YBE', 'notes', 'control', '', NULL, 'invoke-tool', '\x7b22696e707574223a22636166c3a9205c753030303020f09fa59b222c22746f6f6c4e616d65223a22616464227d', false, true, 'succeeded', '', '\x7b22636f6d6d616e644964223a2230314d41525a50305657454b5343335638435033364837594245222c2264617461223a7b22726573756c74223a226e6f7465732061646420636166c3a9205c753030303020f09fa59b227d2c2273756363657373223a747275657d', false, '01MARZP0DYNFKDZRCG6WQP4HAE', 'device:pyisssvjmi', '01MARZP0SNS77HRCEHVTZRQ3RT', 'load', 1, '2026-12-26 10:52:27.388759+00', '2026-12-26 10:52:57.388759+00', '2026-12-26 10:52:27.40124+00', '', NULL, 0, NULL, NULL);
INSERT INTO public.commands (id, client_id, caller, idempotency_key, request_hash, action, args, awaits_client, detached, state, cause, result, cancel_requested, waiter, owner, stream_id, load_id, deliveries, created_at, deadline, ended_at, ticket, progress, question_seq, question, answer) VALUES ('01MARZP0YZDY2FF23TCQFYCPQ4', 'notes', 'control', '', NULL, 'invoke-tool', '\x7b22696e707574223a22636166c3a9205c753030303020f09fa59b222c22746f6f6c4e616d65223a22616464227d', true, true, 'queued', '', NULL, false, '01MARZP0DYNFKDZRCG6WQP4HAE', 'device:pyisssvjmi', '', '', 0, '2026-12-26 10:52:27.487655+00', '2026-12-27 10:52:27.487655+00', NULL, '', NULL, 0, NULL, NULL);
INSERT INTO public.commands (id, client_id, caller, idempotency_key, request_hash, action, args, awaits_client, detached, state, cause, result, cancel_requested, waiter, owner, stream_id, load_id, deliveries, created_at, deadline, ended_at, ticket, progress, question_seq, question, answer) VALUES ('01MARZP303XHDY48JGPN6G63QQ', 'tab', 'control', '', NULL, 'invoke-tool', '\x7b22746f6f6c4e616d65223a22776f726b222c22696e707574223a7b7d2c2263616e41736b223a747275657d', false, false, 'delivered', '', NULL, false, '01MARZP0DYNFKDZRCG6WQP4HAE', 'control', '01MARZP2Z0AE29YM0YZJDWM069', 'load', 1, '2026-12-26 10:52:29.571562+00', '2026-12-26 11:02:29.571562+00', NULL, 'EXDVD3NH2X5M5ENGRK53ZE7TJJ"call"', NULL, 1, '\x7b22636f6d6d616e644964223a2230314d41525a503330335848445934384a47504e364736335151222c226d657373616765223a225768696368206f6e653f222c22726571756573746564536368656d61223a7b2274797065223a226f626a656374227d2c22736571223a317d', NULL);
INSERT INTO public.control_token (only_row, hash, sealed) VALUES (true, '\x25afa2664301163529519c67ea16ea9016888b5841819a5b2b1c3ab2e74fd349', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIn0..n5Hlxt-Q0A0cftfN.ECCzswFt_8UdjUg99br2cRL6qQfUuPm83Q4_b_kDb4i8pQ7i5NuF6zlTF66-svv6rp7xXlUCC0Kfgz7j4tBVtw.JGGd0khe33-P-Nc9cv8XrQ');
INSERT INTO public.devices (id, token_hash, label, origin, paired_at) VALUES ('pyisssvjmi', '\x421913413cb244500eda2c0a045c772d3b44cc7d9a7db8fc0332e392865358d6', '', '', '2026-12-26 10:52:27.191316+00');
INSERT INTO public.instances (id, renewed_at) VALUES ('01MARZP0DYNFKDZRCG6WQP4HAE', '2026-12-26 10:52:29.537719+00');
INSERT INTO public.launch_tokens (hash, launch_id, slug, resource, url, scopes, tools, key, certificate, issuer, sealed, expires_at, withdrawn, tried_at) VALUES ('\x3396ed0216cba4405b8ce55b16e96477f7929e2af7dcfbd7fcf7a98e279ef6cf', 'running', 'tabs', 'http://tabwire.localhost/mcp', 'http://tabwire.localhost/mcp', '{mcp:tabs:add}', '{add}', '', '', 'http://tabwire.localhost', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIn0..iVBObgfCmaT0zxBM.TIfbycrlQhnvFiBuBDhJRcBEv1YPptSHJ1pyVTyUm6cAXohbwPlyeYgK89pQxil0qFgG3Hc_vqgX71mahdCP1D8P_AuqhbBGZ2GMmujB8jgWbdIBTcV-7g4E3KcsjlPa8UUWUn1d9CWWvcrX2opROIJ9a-iSxsiFk9PsckyDUR4rs1AvdjdV0-g8a6IWCJXxtOK2LlRWu7Uf7I5K65S7f-Fm3OZqkjVPywD9dk-gLhXCriXwvmflAH0VG5nOy8SNdvR755gpgjcaTdDPlbqj1aA5m_pvD0ds6Ow2nSQrYa0HFbEJUdf3U_iK7gTXEIlkTOCdHI2PQ3iYov-FiRPKIkQNijFyD9zKr9Bj9HKUcaJgCoJShdQ3dG1IHsCM_XZ4lZyDwBbfqw4-iDENpLp9MiHGlYnfLziXr0Eoz0KE_AvHQ8wYqJq82myB1xyPQ0mFM9bKmTB-X8kHFozJ0JDdwv9mqB1ZVh4Ys68tU51r8dmYY_ws5gNbR2ucRq3U7nXhtaShhquF8by2mGAPsBrohOG41Iymv-8vY8sSQfFHJ8HBGsL8ThtqA-33yD2Q6YwbDyr_TwPjM2rPLxEVzlW46B58aLRcoyPv5I7s0hosLUL152unU9gcd4TfRhzHZq-WKo9M_ru98y-wZkbi8yNbRtDanTADuVdaI68vBAUEh4QBM1YseQ.3ITmTUHcSVVUlZSVwwh4sw', '2026-12-26 18:52:29.519717+00', false, NULL);
INSERT INTO public.launches (id, persona_id, servers, sealed_keys, created_at, ceiling_at, lease_until, torn_down_at) VALUES ('ended', 'keeper', '\x5b7b22736c7567223a2274616273222c227472616e73706f7274223a2268747470222c2275726c223a22687474703a2f2f746162776972652e6c6f63616c686f73742f6d6370222c2273636f706573223a5b226d63703a746162733a616464225d2c2272657175697265417070726f76616c223a747275652c22617070726f76616c526561736f6e223a22616464206973206e6f74206b6e6f776e206f72206e6f7420636f6e6e65637465642c20736f20697420636f756e7473206173206465737472756374697665227d2c7b22736c7567223a2266696c6573222c227472616e73706f7274223a22737464696f222c2273636f706573223a5b226d63703a66696c65733a2a225d2c2272657175697265417070726f76616c223a747275652c22617070726f76616c526561736f6e223a227468652073657276657220697320756e74727573746564227d5d', '', '2026-12-26 10:52:28.967184+00', '2026-12-26 18:52:28.967184+00', NULL, '2026-12-26 10:52:28.989423+00');
INSERT INTO public.launches (id, persona_id, servers, sealed_keys, created_at, ceiling_at, lease_until, torn_down_at) VALUES ('running', 'keeper', '\x5b7b22736c7567223a2274616273222c227472616e73706f7274223a2268747470222c2275726c223a22687474703a2f2f746162776972652e6c6f63616c686f73742f6d6370222c2273636f706573223a5b226d63703a746162733a616464225d2c2272657175697265417070726f76616c223a747275652c22617070726f76616c526561736f6e223a22616464206973206e6f74206b6e6f776e206f72206e6f7420636f6e6e65637465642c20736f20697420636f756e7473206173206465737472756374697665227d2c7b22736c7567223a2266696c6573222c227472616e73706f7274223a22737464696f222c2273636f706573223a5b226d63703a66696c65733a2a225d2c2272657175697265417070726f76616c223a747275652c22617070726f76616c526561736f6e223a227468652073657276657220697320756e74727573746564227d5d', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIn0..KVgSMMoE2rcxvVvh.vutlRw_sA1WcZrLidXL5Amy-A4wrv7wRqLEGFi7nlGlXASKgrKyPxlDnzoUGhgw9Ap8Rob0h3s8nx7mP8h14-FF2m_wXbQNTL1VZfWBc8ufBCOJpTKH7HV0yPoJyPIAoW53YT6CzWGOTbWaLnur19f3AXBUYkKbNmWRUgGZADsYsb2FIWuQwHIjJ8hgfEE-sXe7_mIM3q6E.jj1VEZxv9LAL2fOsB9qwjg', '2026-12-26 10:52:29.515514+00', '2026-12-26 18:52:29.515514+00', NULL, NULL);
INSERT INTO public.master_key_check (only_row, sealed) VALUES (true, 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIn0..D_pbzcWH3tSy_Tre.95lYWfBsmg.PcjMHLFCB-RRRY4_q6eWOw');
INSERT INTO public.mcp_requests (id, session_id, waiter, reply) VALUES ('01MARZP30BSYBEB3RY52EW8EV7', 'EXDVD3NH2X5M5ENGRK53ZE7TJJ', '01MARZP0DYNFKDZRCG6WQP4HAE', NULL);
INSERT INTO public.mcp_servers (slug, source, spec, updated_at, expires_at) VALUES ('files', 'local', '\x7b22736c7567223a2266696c6573222c227472616e73706f7274223a22737464696f222c22636f6d6d616e64223a227365727665222c2274727573745f74696572223a22756e74727573746564222c2263726564656e7469616c223a227661756c743a6b6579227d', '2026-12-26 10:52:28.92085+00', NULL);
INSERT INTO public.mcp_sessions (id, principal, version, capabilities, expires_at) VALUES ('EXDVD3NH2X5M5ENGRK53ZE7TJJ', 'control', '2025-11-25', '\x7b22656c696369746174696f6e223a7b7d7d', '2026-12-27 10:52:29.559547+00');
INSERT INTO public.oauth_clients (id, metadata, secret_hash, created_at, stored_at, used_at) VALUES ('fnvfyw3wzivukzugad2mws5j35', '\x7b22636c69656e745f6964223a22666e7666797733777a6976756b7a75676164326d7773356a3335222c2272656469726563745f75726973223a5b2268747470733a2f2f686f73742e6578616d706c652f63616c6c6261636b225d2c22746f6b656e5f656e64706f696e745f617574685f6d6574686f64223a226e6f6e65227d', NULL, '2026-12-26 10:52:28.19794+00', '2026-12-26 10:52:28.19794+00', '2026-12-26 10:52:28.343606+00');
INSERT INTO public.oauth_grants (id, client_id, client_name, resource, scopes, code_hash, challenge, redirect_uri, created_at, used_at, expires_at) VALUES ('01MARZP1SQMVR2PQ6821DYS48A', 'fnvfyw3wzivukzugad2mws5j35', '', 'http://tabwire.localhost/mcp', '{tabs:read,tabs:call,backups:write,broker:read,broker:write,audit:read}', '\x759d5f65844e62b34223956416648a7307629997e33dc6038e0bdee0ca495ead', 'd8hKNfCWK7jYMSj-s3_QHIR7273eFWxA9nGjPAUu_jk', 'https://host.example/callback', '2026-12-26 10:52:28.343606+00', '2026-12-26 10:52:28.893989+00', '2027-01-25 10:52:28.893989+00');
INSERT INTO public.oauth_refresh_tokens (hash, grant_id, created_at, rotated_at) VALUES ('\x892c6e15289aa8384cd631fa6749675ca7aff82c706aa0d47938dfc9bcabb539', '01MARZP1SQMVR2PQ6821DYS48A', '2026-12-26 10:52:28.893989+00', NULL);
INSERT INTO public.oauth_refresh_tokens (hash, grant_id, created_at, rotated_at) VALUES ('\xd92d1f328dffcd452dd1b0bbec30e4fb86b5d15731294034d9b5010cc1fb3d80', '01MARZP1SQMVR2PQ6821DYS48A', '2026-12-26 10:52:28.357967+00', '2026-12-26 10:52:28.893989+00');
INSERT INTO public.oauth_spent (id, expires_at) VALUES ('01MARZP1T64VV8FJ7Q7SSAN5N8', '2026-12-26 12:02:28+00');
INSERT INTO public.oauth_spent (id, expires_at) VALUES ('01MARZP2DA2ZCW43WB9993ZSV5', '2026-12-26 19:02:28+00');
INSERT INTO public.owner_password (only_row, hash) VALUES (true, '$argon2id$v=19$m=19456,t=2,p=1$NVE2TVhRRUIzSERaSEc3R01RVzZYT00ySEg$rBWUlKTFLrPGMPVJElpyM5hfmZ4QX3EO4yUllVC6GGE');
INSERT INTO public.pairing_codes (hash, label, expires_at) VALUES ('\x9a0b5018dda3d43ca693b5e14d95a6e6da2e585c6d546273e2abb60eb75ce7c2', 'demo', '2026-12-26 11:52:26.984463+00');
INSERT INTO public.pairing_codes (hash, label, expires_at) VALUES ('\xb788f46e3d55c150f77d65e69d63d66e23a595fd8d1cdca8211f3922f25610e7', 'spare', '2026-12-26 11:52:27.203336+00');
INSERT INTO public.personas (id, name, boot_prompt, bindings) VALUES ('keeper', 'Keeper', 'Keep the notes tidy.', '[{"tool_allow": ["add"], "server_slug": "tabs", "require_approval": null}, {"tool_allow": null, "server_slug": "files", "require_approval": null}]');
INSERT INTO public.push_key (only_row, public_key, sealed) VALUES (true, 'BGw6NBvoxI7EI0ZYELeaCxtiAoe5UxUDQ63LX1H7rnino8P3BXQ9ItiUoaaYuNGU96ERUvgYx1R0IFL4nokpQzE', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIn0..XCLwURYZc0qyv_sv.Vr_bFqxPNPpf4CbwsdUCrrTj-BPukUjUoDP7BhLaN7hc8wmaRVgvhJLZAw.C3tuMuyzKDnsKsBM417E2g');
INSERT INTO public.push_subscriptions (id, endpoint, owner, client_id, label, p256dh, sealed_auth, created_at, renewed_at) OVERRIDING SYSTEM VALUE VALUES (1, 'https://push.test/2GALMMXG6CD57SOAYBS63XEWBQ', 'device:pyisssvjmi', 'notes', '', 'BPEtibmsSCH7cPALtSJWkcVFXajif21skkYjTPGmCtgnC9vNGYjEtAXGvEVWGIqNibEqaoOJTOj01HNgT_8S40g', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIn0..jAqlv5HDC1cMPBpV.LiG7-XLubKI7GhyWeqZl1y1uN9NRPQ.dpKgkx2ho_3U7-yJ6eJrbw', '2026-12-26 10:52:27.495194+00', '2026-12-26 10:52:27.495194+00');
INSERT INTO public.settings (key, value) VALUES ('mcp_gateway_audit_retention', '438000h');
INSERT INTO public.settings (key, value) VALUES ('mcp_gateway_instance', 'stored');
INSERT INTO public.signing_keys (id, public, sealed, retired_at) VALUES ('01MARZP1T4W3PD2CA364GFKPM1', '\x7b22757365223a22736967222c226b7479223a224543222c226b6964223a2230314d41525a503154345733504432434133363447464b504d31222c22637276223a22502d323536222c22616c67223a224553323536222c2278223a226a57756f5547774b564648636c5666465f4d304351714348306561354962444b53563457377454307a7430222c2279223a225f375f4630344e565f4c446f79634568444373757369507155354739544c504a74755473364c714f772d41227d', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIn0..Wv10mDwF25Fl9muH.eNT4FVhRu8h-wdA0G3xy1LTeUNjeXeicTIHLj6yeT7OwjHQqL79VMgSYWWdbnjge8CLeSJHfjLuSsa3iiPjDa6r04Z3a2XPCn1cn4Mu3AMPCi41ifxJPdAxmOxkpb1RDdQ9yOsSNAY23ceNkz3t42iws_vL8DbSKcOAAvaQ6hpFtENN4UUJ9U669tBNtyhH7R1oIEC0vQY-UYfzFyn6IjYQmxQsghe9vZjWxoUUo-fCP2zE3rfqSLRnCMZTiz5Ms4aFwEdUgVicwjppdYFsAPk_uvtHaJGVKJaJnRe43I0rr3-hl1AitV2diIT9J.v_SGnb5QsLlOz6ylOT-efA', '2026-12-26 10:52:28.884833+00');
INSERT INTO public.signing_keys (id, public, sealed, retired_at) VALUES ('01MARZP2ANXXVSRWCVZ387K9A7', '\x7b22757365223a22736967222c226b7479223a224543222c226b6964223a2230314d41525a5032414e58585653525743565a3338374b394137222c22637276223a22502d323536222c22616c67223a224553323536222c2278223a22796e346841642d50716f784f653056765458544263563742586f79456752657633736f366173764a6f3849222c2279223a225f566d564a6868486d4f7441774e577a66574c6e456c4e45336148692d535f504d4255366b465259733438227d', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIn0..Mm1_tngFT08ivN7u.QcPfq_b45_GY_f2-wrvCBMlC0gfu2DW0Oaleep5WaV0J8_Qwy0EEqt9dmZaH58RAs9coH20TBT8Tj8PAOJPOkKP8_u9BrQM4JAugFoyvHAH5DXV9xJPG806TY3EdKrJB_DIzsVfnaBDkCd90EjPfyQ3n64lNxlqNMfsTlIu6ppcYHSpcR8DSwt6aMhxywFUj5NOCgBGhu9uRvdGCTxbuEXXgK3sPPHVgDjB6L32oMTeYTnIBBRpObwqibCGtBc1t8fCJyUbsZ5KPvFZ_s17BuRJQ7A18t9QGMFVC06qt8Y5KIeF60lwJA-srbXGn.RONDn8-ke5bMkTiYC4qs1w', NULL);
INSERT INTO public.streams (id, seq, client_id, instance_id, load_id, transport, promotable) OVERRIDING SYSTEM VALUE VALUES ('01MARZP0P5DVNNMCNMNP2GBXR0', 1, 'stock', '01MARZP0DYNFKDZRCG6WQP4HAE', '', 'sse', true);
INSERT INTO public.streams (id, seq, client_id, instance_id, load_id, transport, promotable) OVERRIDING SYSTEM VALUE VALUES ('01MARZP0RFVX5ZW0VV410AN8CR', 2, 'pending', '01MARZP0DYNFKDZRCG6WQP4HAE', '', 'sse', true);
INSERT INTO public.streams (id, seq, client_id, instance_id, load_id, transport, promotable) OVERRIDING SYSTEM VALUE VALUES ('01MARZP2Z0AE29YM0YZJDWM069', 4, 'tab', '01MARZP0DYNFKDZRCG6WQP4HAE', 'load', 'sse', true);
INSERT INTO public.tabwire_migrations (id, version_id, is_applied, tstamp) VALUES (1, 0, true, '2026-12-26 10:52:26.723967');
INSERT INTO public.tabwire_migrations (id, version_id, is_applied, tstamp) VALUES (2, 1, true, '2026-12-26 10:52:26.73734');
INSERT INTO public.tabwire_migrations (id, version_id, is_applied, tstamp) VALUES (3, 2, true, '2026-12-26 10:52:26.813767');
INSERT INTO public.tabwire_migrations (id, version_id, is_applied, tstamp) VALUES (4, 3, true, '2026-12-26 10:52:26.837107');
INSERT INTO public.tabwire_migrations (id, version_id, is_applied, tstamp) VALUES (5, 4, true, '2026-12-26 10:52:26.858438');
INSERT INTO public.tabwire_migrations (id, version_id, is_applied, tstamp) VALUES (6, 5, true, '2026-12-26 10:52:26.882554');
INSERT INTO public.tabwire_migrations (id, version_id, is_applied, tstamp) VALUES (7, 6, true, '2026-12-26 10:52:26.891495');
INSERT INTO public.tabwire_migrations (id, version_id, is_applied, tstamp) VALUES (8, 7, true, '2026-12-26 10:52:26.90728');
INSERT INTO public.throttles (key, attempts, ends_at) VALUES ('register  127.0.0.1', 1, '2026-12-26 11:07:28.195815+00');
INSERT INTO public.throttles (key, attempts, ends_at) VALUES ('register ', 1, '2026-12-26 11:07:28.197679+00');
INSERT INTO public.throttles (key, attempts, ends_at) VALUES ('login  127.0.0.1', 0, '2026-12-26 11:07:28.219304+00');
INSERT INTO public.throttles (key, attempts, ends_at) VALUES ('login ', 0, '2026-12-26 11:07:28.219578+00');
INSERT INTO public.vault (name, origin, header, server, env, sealed, updated_at) VALUES ('key', '', '', 'files', 'KEY', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIn0..iChCWyBjsk33mA8y.1WN0RKMtKQP-XPpsbX8hADB-UAI0QQ.e432JXGtI0PE6hNOoxNTcg', '2026-12-26 10:52:28.913955+00');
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
