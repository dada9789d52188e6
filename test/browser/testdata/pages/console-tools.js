// Tools for the console to try: every kind of argument, and every kind of result.

export function register(tab, markup) {
  const properties = {
    title: { type: "string", description: "What to call it." },
    copies: { type: "integer", minimum: 1 },
    paper: { enum: ["A4", 5] },
    colour: { type: "boolean", default: true },
    tags: { type: "array", items: { type: "string" } },
    margins: { type: "object", properties: { top: { type: "number" } } },
    note: { type: ["string", "null"] },
  };
  tab.registerTool({
    name: "print",
    description: "Says what it was given.",
    inputSchema: { type: "object", properties, required: ["title"] },
    annotations: { readOnlyHint: true },
    execute: (input) => input,
  });
  tab.registerTool({
    name: "draw",
    description: markup,
    inputSchema: { type: "object", properties: { [markup]: { description: markup, enum: [markup] }, odd: null } },
    annotations: { destructiveHint: false },
    async execute() {
      const canvas = new OffscreenCanvas(240, 90);
      Object.assign(canvas.getContext("2d"), { fillStyle: "teal" }).fillRect(20, 20, 200, 50);
      const script = btoa(`<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>`);
      return {
        content: [markup, await canvas.convertToBlob(), { type: "image", mimeType: "image/svg+xml", data: script }],
      };
    },
  });
}
