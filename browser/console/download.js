// Fetches a backup's files, and saves them as one archive.

import { PART_BYTES } from "../tabwire/backuproutes.js";
import { get } from "./api.js";
import { toast } from "./feedback.js";
import { size } from "./format.js";
import { authorized } from "./session.js";
import { ARCHIVE_END, tarEntry } from "./tar.js";
import { save } from "./widgets.js";

/**
 * Saves a backup as a tar archive. It is built from Blobs, which a browser may keep on disk.
 * @param {import("./api.js").Backup} backup
 */
export async function download({ id, clientId, timestamp, totalBytes }) {
  const route = `api/backup/${encodeURIComponent(id)}`;
  /** @type {Blob[]} */
  const entries = [];
  let fetched = 0;

  /** @param {{path: string, size: number}} file */
  async function contentOf(file) {
    const parts = [];
    for (let offset = 0; offset < file.size; offset += PART_BYTES) {
      const headers = { Range: `bytes=${offset}-${offset + PART_BYTES - 1}` };
      const response = await authorized("GET", `${route}/file`, { query: { clientId, path: file.path }, headers });
      const part = await response.blob();
      parts.push(part);
      fetched += part.size;
      toast(`Downloading: ${size(fetched)} of ${size(totalBytes)}`);
    }
    const content = new Blob(parts);
    if (content.size !== file.size) {
      throw new Error(`${file.path} came with ${content.size} bytes, and should have ${file.size}.`);
    }
    return content;
  }

  let after;
  do {
    const page = await get(route, { clientId, after });
    for (const file of page.files) {
      const content = file.folder ? undefined : await contentOf(file);
      entries.push(tarEntry(`${id}/${file.path}`, timestamp, content));
    }
    after = page.next;
  } while (after);
  save(`${id}.tar`, [...entries, ARCHIVE_END]);
}
