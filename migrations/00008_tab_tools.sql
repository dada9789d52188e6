-- +goose Up

-- A tab's tools, one row each, so that a call reads only the tool that it needs.
CREATE TABLE tab_tools (
    client_id       text COLLATE "C" NOT NULL REFERENCES catalogs ON DELETE CASCADE,
    name            text COLLATE "C" NOT NULL,
    name_hash       text COLLATE "C" NOT NULL, -- the first 4 bytes of its SHA-256 in hex, as in a shortened MCP name
    position        integer NOT NULL, -- its place in the tab's catalog
    definition      bytea NOT NULL, -- JSON, unparsed
    definition_hash text COLLATE "C" NOT NULL, -- its SHA-256 in hex
    PRIMARY KEY (client_id, name)
);
CREATE INDEX tab_tools_by_name ON tab_tools (name_hash);

-- Only 0.1.0 uses catalogs.tools. The column stays so that 0.1.0 keeps running during an upgrade.
ALTER TABLE catalogs
    ALTER COLUMN tools SET DEFAULT '[]',
    ADD COLUMN tools_hash text NOT NULL DEFAULT ''; -- of all the client's rows, to spare rewriting equal ones

-- Every stored definition starts with its name. The name is cut out as text, because Postgres
-- refuses to read any field of an object that has \u0000 or half a surrogate pair in another.
INSERT INTO tab_tools (client_id, name, name_hash, position, definition, definition_hash)
SELECT k.client_id, tool.name, left(encode(sha256(convert_to(tool.name, 'UTF8')), 'hex'), 8),
       element.position, tool.definition, encode(sha256(tool.definition), 'hex')
FROM catalogs k
CROSS JOIN LATERAL json_array_elements(convert_from(k.tools, 'UTF8')::json) WITH ORDINALITY element (value, position)
CROSS JOIN LATERAL (
    SELECT substring(element.value::text FROM '^\{"name":("(?:[^"\\]|\\.)*")')::json #>> '{}' AS name,
           convert_to(element.value::text, 'UTF8') AS definition
) tool;
