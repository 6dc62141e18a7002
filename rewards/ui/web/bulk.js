// Receives the large, rarely changing part of a payload, and shares it with the component beside it.
import { unpack } from "./unpack.js";

const DIGEST_LENGTH = 40;

export default function receiveBulk({ data, parentElement }) {
  const bulks = (globalThis.rewardDeskBulks ??= new Map());
  const id = new TextDecoder().decode(data.subarray(0, DIGEST_LENGTH));
  // A successor may be mounted, with the same bulk, before this one is taken down.
  const forget = () => bulks.get(parentElement.bulkId)?.owner === parentElement && bulks.delete(parentElement.bulkId);
  if (parentElement.bulkId !== id) forget();
  parentElement.bulkId = id;
  bulks.set(id, { owner: parentElement, bulk: bulks.get(id)?.bulk ?? unpack(data.subarray(DIGEST_LENGTH)) });
  dispatchEvent(new Event("reward-desk-bulk"));
  return forget;
}
