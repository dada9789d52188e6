// Reads and writes the page's OPFS for tests, without the library.

async function open(names) {
  let folder = await navigator.storage.getDirectory();
  for (const name of names) folder = await folder.getDirectoryHandle(name, { create: true });
  return folder;
}

function noise(size) {
  const bytes = new Uint8Array(size);
  for (let at = 0; at < size; at += 65536) crypto.getRandomValues(bytes.subarray(at, at + 65536));
  return bytes;
}

/** A path that ends in a slash is a folder. A number stands for that many random bytes. */
export async function write(tree) {
  for (const [path, content] of Object.entries(tree)) {
    const names = path.split("/");
    const name = names.pop();
    const folder = await open(names);
    if (!name) continue;
    const writable = await (await folder.getFileHandle(name, { create: true })).createWritable();
    await writable.write(typeof content === "number" ? noise(content) : content);
    await writable.close();
  }
}

/** Gives each file's SHA-256, and "folder" for each folder, by path. */
export async function sums(names = []) {
  const found = {};
  for await (const [name, handle] of await open(names)) {
    const path = [...names, name].join("/");
    if (handle.kind === "directory") {
      Object.assign(found, { [path]: "folder" }, await sums([...names, name]));
      continue;
    }
    const file = await handle.getFile();
    found[path] = new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer())).toHex();
  }
  return found;
}
