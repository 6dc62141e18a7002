// Generated from rewards/ui/web/entries by: make bundles

// rewards/ui/web/unpack.js
function unpack(bytes) {
  const end = 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
  const numbers = new Float64Array(bytes.slice(end).buffer);
  const array = ({ $floats, ...rest }) => Object.assign(numbers.subarray(...$floats), rest);
  const withArrays = (_, it) => Array.isArray(it?.$floats) ? array(it) : it;
  return JSON.parse(new TextDecoder().decode(bytes.subarray(4, end)), withArrays);
}

// rewards/ui/web/bulk.js
var DIGEST_LENGTH = 40;
function receiveBulk({ data, parentElement }) {
  const bulks = globalThis.rewardDeskBulks ??= /* @__PURE__ */ new Map();
  const id = new TextDecoder().decode(data.subarray(0, DIGEST_LENGTH));
  const forget = () => bulks.get(parentElement.bulkId)?.owner === parentElement && bulks.delete(parentElement.bulkId);
  if (parentElement.bulkId !== id) forget();
  parentElement.bulkId = id;
  bulks.set(id, { owner: parentElement, bulk: bulks.get(id)?.bulk ?? unpack(data.subarray(DIGEST_LENGTH)) });
  dispatchEvent(new Event("reward-desk-bulk"));
  return forget;
}
export {
  receiveBulk as default
};
