/**
 * Reads a text/event-stream body to its end.
 * @param {ReadableStream<Uint8Array>} body
 * @param {() => void} onChunk Called for any bytes, pings included.
 * @param {(name: string, data: string) => void} onEvent
 */
export async function readEvents(body, onChunk, onEvent) {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  let partial = "";
  let name = "";
  /** @type {string[]} */
  let data = [];

  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    onChunk();
    // Only the new text is searched: one line can be many megabytes long.
    const lines = decoder.decode(chunk.value, { stream: true }).split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";

    for (const raw of lines) {
      const line = raw.endsWith("\r") ? raw.slice(0, -1) : raw;
      if (line.startsWith("event:")) name = line.slice("event:".length).trim();
      else if (line.startsWith("data:")) data.push(line.slice("data:".length));
      else if (line === "") {
        if (data.length > 0) onEvent(name, data.join("\n"));
        name = "";
        data = [];
      }
    }
  }
}
