// Receives the large, rarely changing part of a payload, and shares it with the component beside it.

const DIGEST_LENGTH = 40;

export default function receiveBulk({ data }) {
  const decoder = new TextDecoder();
  const id = decoder.decode(data.subarray(0, DIGEST_LENGTH));
  if (globalThis.rewardDeskBulk?.id === id) return;
  const length = new DataView(data.buffer, data.byteOffset + DIGEST_LENGTH).getUint32(0, true);
  const start = DIGEST_LENGTH + 4;
  const numbers = new Float64Array(data.slice(start + length).buffer); // a copy, to align it
  let at = 0;
  const withArrays = (_, it) => (Number.isInteger(it?.$floats) ? numbers.subarray(at, (at += it.$floats)) : it);
  globalThis.rewardDeskBulk = { id, ...JSON.parse(decoder.decode(data.subarray(start, start + length)), withArrays) };
  dispatchEvent(new Event("reward-desk-bulk"));
}
