/** Reads the safetensors bot files that `rj train` and `rj export` write. */

import { OBSERVATION_VERSION } from "./observation.js";

/**
 * @typedef {object} BotFile
 * @property {Record<string, string>} metadata its `kind` is "value" or "policy", and its `objective` may be "win"
 * @property {Record<string, Float32Array>} tensors flat, row after row
 */

const FORMAT_VERSION = 4;

/** Every half-precision number, by its bits. */
const HALVES = Float32Array.from({ length: 1 << 16 }, (_, bits) => {
  const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  return (bits >> 15 ? -1 : 1) * (exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14);
});

/** @param {ArrayBuffer | Uint8Array} content @returns {BotFile} */
export function readBotFile(content) {
  const { buffer } = new Uint8Array(content);
  const [{ __metadata__: metadata, ...entries }, start] = readHeader(buffer);
  if (metadata?.format !== "rj-bot") throw new Error("This is not a Rough Justice bot file.");
  if (Number(metadata.format_version) > FORMAT_VERSION || Number(metadata.observation_version) > OBSERVATION_VERSION) {
    throw new Error("The bot file is newer than these modules. Export the page again.");
  }
  if (Number(metadata.format_version) === 1) delete metadata.objective; // there it is only somebody's note
  if (Number(metadata.format_version) >= 3 && metadata.show_rules === "true") {
    throw new Error("The bot is shown the rules, and these modules have only the published game's observation.");
  }
  if (metadata.kind === "graph") {
    throw new Error("The bot file holds an ONNX graph. Export it with --format web, and take it from loadExport.");
  }
  /** @type {BotFile["tensors"]} */
  const tensors = {};
  for (const [name, { dtype, data_offsets: offsets }] of Object.entries(entries)) {
    if (start + offsets[1] > buffer.byteLength) throw new Error("The bot file is cut short.");
    tensors[name] = floats(dtype, buffer.slice(start + offsets[0], start + offsets[1]));
  }
  return { metadata, tensors };
}

/** @param {ArrayBuffer} buffer @returns {[Record<string, any>, number]} the header, and where the tensors start */
function readHeader(buffer) {
  try {
    const length = new DataView(buffer).getUint32(0, true);
    return [JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 8, length))), 8 + length];
  } catch (cause) {
    throw new Error("The bot file is cut short, damaged, or not safetensors.", { cause });
  }
}

/** @param {string} type @param {ArrayBuffer} bytes */
function floats(type, bytes) {
  if (type === "F32") return new Float32Array(bytes);
  if (type !== "F16") throw new Error(`The bot file holds ${type} numbers, and must hold F32 or F16.`);
  const halves = new Uint16Array(bytes);
  const numbers = new Float32Array(halves.length);
  for (let index = 0; index < halves.length; index++) numbers[index] = HALVES[halves[index]];
  return numbers;
}
