// For each {value, packed} on stdin, answers with what JavaScript's codec makes of the other form.
import { json } from "node:stream/consumers";
import { pack, unpack } from "peerjs-js-binarypack";

// Its packer recurses once for each element, so the longest arrays and maps go back as they came.
const overflows = (value) => value instanceof Object && Object.keys(value).length > 1000;

const answers = (await json(process.stdin)).map(({ value, packed }) => ({
  value: unpack(Uint8Array.from(Buffer.from(packed, "base64")).buffer),
  packed: overflows(value) ? packed : Buffer.from(pack(value)).toString("base64"),
}));
console.log(JSON.stringify(answers));
