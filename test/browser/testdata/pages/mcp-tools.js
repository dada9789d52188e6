// Tools that use what an MCP host offers. A test adds them to tab.html, whose `runs` and `aborts` they write to.

const { runs, aborts } = window;

const SIZE = { type: "object", properties: { size: { type: "string", enum: ["S", "L"] } }, required: ["size"] };

const tools = {
  greet: ({ name }) => `Hello, ${name}`,

  draw() {
    const canvas = new OffscreenCanvas(3, 2);
    const pen = canvas.getContext("2d");
    pen.fillStyle = "red";
    pen.fillRect(0, 0, 3, 2);
    return canvas.convertToBlob();
  },

  weigh: () => ({ content: [{ type: "text", text: "3 kg" }], structuredContent: { kg: 3 } }),

  // It ends when the test calls finish(), because clients drop the progress that they handle after the result.
  async count(_input, { progress }) {
    for (const step of [1, 2, 3]) progress(step, 3, `step ${step}`);
    await new Promise((resolve) => (window.finish = resolve));
    return "counted";
  },

  async order({ key }, { ask }) {
    runs.push(key);
    const { action, content } = await ask({ message: "Which size?", schema: SIZE });
    return `${action} ${content?.size ?? "nothing"}`;
  },

  async ponder({ key }, { ask }) {
    await ask({ message: "Well?" }).catch((error) => aborts.push(`${key} ${error.name}`));
  },
};

for (const [name, execute] of Object.entries(tools)) window.tab.registerTool({ name, execute });
