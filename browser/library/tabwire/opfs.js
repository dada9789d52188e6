// Access to the origin private file system (OPFS) by path.

import { TabwireError, messageOf } from "./errors.js";

/**
 * A file or, with no handle, an empty folder.
 * @typedef {{path: string, size: number, handle?: FileSystemFileHandle}} Entry
 */

/** @param {string} path Relative to the origin's root. @param {boolean} create */
export function openRoot(path, create) {
  return withPathInError("open", path || "/", async () => {
    if (!navigator.storage?.getDirectory) throw new Error("this page has no OPFS, which needs https or localhost.");
    return descend(await navigator.storage.getDirectory(), path.split("/").filter(Boolean), create);
  });
}

/**
 * Lists every file and empty folder.
 * @param {FileSystemDirectoryHandle} root
 * @param {AbortSignal} signal
 */
export async function listTree(root, signal) {
  /** @type {Entry[]} */
  const entries = [];
  /** @param {FileSystemDirectoryHandle} folder @param {string} at */
  const visit = async (folder, at) => {
    const children = await withPathInError("list", at || "/", async () => {
      const found = [];
      for await (const child of folder.values()) found.push(child);
      return /** @type {(FileSystemFileHandle | FileSystemDirectoryHandle)[]} */ (found);
    });
    if (at && children.length === 0) entries.push({ path: at, size: 0 });
    const names = new Set(children.map((child) => child.name));
    for (const child of children) {
      signal.throwIfAborted();
      if (child.kind === "file" && isSwapFile(child.name, names)) continue;
      const path = at ? `${at}/${child.name}` : child.name;
      if (child.kind === "directory") {
        await visit(child, path);
        continue;
      }
      const { size } = await withPathInError("read", path, () => child.getFile());
      entries.push({ path, handle: child, size });
    }
  };
  await visit(root, "");
  return entries;
}

/**
 * Reports whether a file is Chromium's swap file for an unfinished write: a.crswap or a.1.crswap, beside a.
 * @param {string} name
 * @param {Set<string>} siblings
 */
function isSwapFile(name, siblings) {
  const stem = name.replace(/\.crswap$/, "");
  return stem !== name && (siblings.has(stem) || siblings.has(stem.replace(/\.\d+$/, "")));
}

/**
 * Reads a file in parts. An empty file yields one empty part. It throws if the file changes meanwhile.
 * @param {FileSystemFileHandle} handle
 * @param {number} partBytes
 */
export async function* readParts(handle, partBytes) {
  const file = await handle.getFile();
  const assertUnchanged = async () => {
    const { size, lastModified } = await handle.getFile();
    if (size !== file.size || lastModified !== file.lastModified) {
      throw new Error("it changed while it was being read.");
    }
  };
  for (let offset = 0; offset === 0 || offset < file.size; offset += partBytes) {
    // Some browsers refuse to read a file that has changed, and others mix the old with the new.
    const part = await file
      .slice(offset, offset + partBytes)
      .arrayBuffer()
      .finally(assertUnchanged);
    yield { offset, size: file.size, bytes: new Uint8Array(part) };
  }
}

/** @param {FileSystemDirectoryHandle} root @param {string} path */
export async function makeFolder(root, path) {
  await descend(root, path.split("/"), true);
}

/**
 * Replaces a file atomically, once all its parts have arrived. After a failure the file is unchanged.
 * @param {FileSystemDirectoryHandle} root
 * @param {string} path
 * @param {AsyncIterable<ArrayBuffer>} parts
 */
export async function replaceFile(root, path, parts) {
  const names = path.split("/");
  const name = names.pop() ?? "";
  const folder = await descend(root, names, true);
  const existing = await folder.getFileHandle(name).catch((error) => {
    if (error.name !== "NotFoundError") throw error;
  });
  const handle = existing ?? (await folder.getFileHandle(name, { create: true }));
  let writable;
  try {
    writable = await handle.createWritable();
    for await (const part of parts) await writable.write(part);
    await writable.close();
  } catch (error) {
    // Errors from cleaning up are ignored, so that the original one is reported.
    await writable?.abort().catch(() => {});
    if (!existing) await folder.removeEntry(name).catch(() => {});
    throw error;
  }
}

/**
 * Runs work on a path, and adds the path to any error that it throws.
 * @template T
 * @param {string} verb
 * @param {string} path
 * @param {() => Promise<T>} work
 */
export async function withPathInError(verb, path, work) {
  try {
    return await work();
  } catch (cause) {
    const { code, status } = cause instanceof TabwireError ? cause : { code: "file_failed", status: undefined };
    throw new TabwireError(code, `Cannot ${verb} "${path}": ${messageOf(cause)}`, { status, cause });
  }
}

/**
 * @param {FileSystemDirectoryHandle} folder
 * @param {string[]} names
 * @param {boolean} create
 */
async function descend(folder, names, create) {
  for (const name of names) folder = await folder.getDirectoryHandle(name, { create });
  return folder;
}
