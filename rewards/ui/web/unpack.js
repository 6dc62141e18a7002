// The reverse of `pack` in views/assets.py.

export function unpack(bytes) {
  const end = 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
  const numbers = new Float64Array(bytes.slice(end).buffer); // a copy, to align it
  const array = ({ $floats, ...rest }) => Object.assign(numbers.subarray(...$floats), rest);
  const withArrays = (_, it) => (Array.isArray(it?.$floats) ? array(it) : it);
  return JSON.parse(new TextDecoder().decode(bytes.subarray(4, end)), withArrays);
}
