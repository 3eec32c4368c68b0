/** Reads the files of an exported folder. Every error names its file, and says what is wrong in a player's words. */

/** @typedef {(url: URL) => Promise<ArrayBuffer | Uint8Array>} Read */

const PATIENCE = 10_000; // milliseconds without a byte; a slow download that keeps coming may take any time

const CRC_OF_BYTE = Int32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

/** As zlib's. Browsers keep their own digests from pages without HTTPS. @param {Uint8Array} bytes */
function crc32(bytes) {
  let crc = -1;
  for (let index = 0; index < bytes.length; index++) crc = (crc >>> 8) ^ CRC_OF_BYTE[(crc ^ bytes[index]) & 255];
  return ~crc >>> 0;
}

/** @param {string} name @param {URL} url @param {RequestCache} cache */
async function download(name, url, cache) {
  const stall = new AbortController();
  const wait = () => setTimeout(() => stall.abort(), PATIENCE);
  let timer = wait();
  const watch = new TransformStream({
    transform(chunk, stream) {
      clearTimeout(timer);
      timer = wait();
      stream.enqueue(chunk);
    },
  });
  let response;
  try {
    response = await fetch(url, { cache, signal: stall.signal });
    if (response.ok) return await new Response(response.body?.pipeThrough(watch)).arrayBuffer();
  } catch (cause) {
    throw new Error(`The download of ${name} ${stall.signal.aborted ? "has stalled" : "broke off"}.`, { cause });
  } finally {
    clearTimeout(timer);
  }
  throw new Error(response.status === 404 ? `${name} is missing.` : `${name} was refused (error ${response.status}).`);
}

/**
 * @template Content
 * @param {string} name
 * @param {(bytes: Uint8Array) => Content} decode throws if it cannot
 * @param {Read} [read] without it, the file is downloaded
 * @param {number} [checksum] the CRC-32 that the file must have
 */
export async function loadFile(name, decode, read, checksum) {
  const url = new URL(`../${name}`, import.meta.url);
  // A new export keeps the old names, so the host is always asked. It may vouch for a bad copy in the cache, though.
  /** @type {Read[]} */
  const ways = read ? [read] : [() => download(name, url, "no-cache"), () => download(name, url, "reload")];
  let cause;
  for (const way of ways) {
    const bytes = new Uint8Array(await way(url));
    try {
      if (checksum === undefined || checksum === crc32(bytes)) return decode(bytes);
    } catch (error) {
      cause = error;
    }
  }
  throw new Error(`${name} is cut short, damaged or the wrong file.`, { cause });
}
