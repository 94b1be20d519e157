// Decodes protobuf without a schema: {fieldNumber: [value, ...]}, nested wherever the bytes allow.

const MAGIC = 'k8s\0';

/** Throws unless all of `bytes` is a well-formed message. `depth` limits the nesting. */
export function decodeMessage(bytes, depth = Infinity) {
  const message = {};
  let at = 0;
  const take = (length) => {
    if (at + length > bytes.length) throw new Error('truncated protobuf');
    at += length;
    return bytes.subarray(at - length, at);
  };
  const varint = () => {
    for (let value = 0n, shift = 0n; ; shift += 7n) {
      const [byte] = take(1);
      value |= BigInt(byte & 127) << shift;
      if (byte < 128) return BigInt.asIntN(64, value);
    }
  };
  while (at < bytes.length) {
    const tag = Number(varint());
    const [field, wireType] = [tag >> 3, tag & 7];
    let value: unknown;
    if (field < 1) throw new Error('bad protobuf tag');
    else if (wireType === 0) value = number(varint());
    else if (wireType === 2) value = nested(take(Math.abs(Number(varint()))), depth);
    else if (wireType === 1 || wireType === 5) value = `<fixed ${take(wireType === 1 ? 8 : 4).toString('hex')}>`;
    else throw new Error('bad protobuf wire type');
    message[field] ??= [];
    message[field].push(value);
  }
  // ObjectMeta is the message whose field 5 is a uid; its field 6 is the resourceVersion.
  if (/^[0-9a-f-]{36}$/.test(message[5]?.[0]) && /^\d+$/.test(message[6]?.[0])) message[6] = ['<rv>'];
  return message;
}

function number(value) {
  if (Math.abs(Number(value) - Date.now() / 1000) < 3600) return '<unix-time>';
  return Number.isSafeInteger(Number(value)) ? Number(value) : `<number ${value}>`;
}

function nested(bytes, depth) {
  if (bytes.every((byte) => byte >= 32 && byte < 127)) return bytes.toString();
  if (depth <= 1) return '<message>';
  try {
    return decodeMessage(bytes, depth - 1);
  } catch {
    return `<bytes ${bytes.toString('hex')}>`;
  }
}

export const isEnvelope = (bytes) => bytes.toString('latin1', 0, 4) === MAGIC;

/** Decodes a Kubernetes protobuf body: four magic bytes, then the type (field 1) and the object (field 2). */
export function decodeEnvelope(bytes) {
  if (!isEnvelope(bytes)) throw new Error('not a Kubernetes protobuf body');
  const envelope = decodeMessage(bytes.subarray(4));
  const listMeta = /(List|Status)$/.test(envelope[1]?.[0]?.[2]) ? envelope[2]?.[0]?.[1]?.[0] : undefined;
  if (/^\d+$/.test(listMeta?.[2])) listMeta[2] = ['<rv>'];
  if (listMeta?.[3]?.[0]) listMeta[3] = ['<continue>'];
  return envelope;
}
