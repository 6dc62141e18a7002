// Receives the large, rarely changing part of a payload, and shares it with the component beside it.

const DIGEST_LENGTH = 40;

export function receiveBulk({ data }) {
  const decoder = new TextDecoder();
  const id = decoder.decode(data.subarray(0, DIGEST_LENGTH));
  if (globalThis.rewardDeskBulk?.id === id) return;
  const length = new DataView(data.buffer, data.byteOffset + DIGEST_LENGTH).getUint32(0, true);
  const start = DIGEST_LENGTH + 4;
  const { facts, sizes } = JSON.parse(decoder.decode(data.subarray(start, start + length)));
  const numbers = new Float64Array(data.slice(start + length).buffer); // a copy, to align it
  const bulk = { id, ...facts };
  let at = 0;
  for (const [name, size] of Object.entries(sizes)) bulk[name] = numbers.subarray(at, (at += size));
  globalThis.rewardDeskBulk = bulk;
  dispatchEvent(new Event("reward-desk-bulk"));
}
