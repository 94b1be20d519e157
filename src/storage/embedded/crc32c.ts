const POLYNOMIAL = 0x82f63b78;

export type Checksum = (bytes: Uint8Array, start: number, end: number) => number;

/** LevelDB's checksum: Castagnoli's CRC, which Node lacks, rotated and offset. It takes four bytes a step. */
export function makeChecksum(): Checksum {
  const table = new Int32Array(4 * 256);
  const at = (index: number): number => table[index] as number;
  for (let byte = 0; byte < 256; byte++) {
    let crc = byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? POLYNOMIAL : 0);
    table[byte] = crc;
  }
  for (let index = 256; index < table.length; index++)
    table[index] = (at(index - 256) >>> 8) ^ at(at(index - 256) & 255);

  return (bytes, start, end) => {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    let crc = -1;
    let offset = start;
    for (; offset + 4 <= end; offset += 4) {
      crc ^= view.getInt32(offset, true);
      crc = at(768 + (crc & 255)) ^ at(512 + ((crc >>> 8) & 255)) ^ at(256 + ((crc >>> 16) & 255)) ^ at(crc >>> 24);
    }
    for (; offset < end; offset++) crc = (crc >>> 8) ^ at((crc ^ view.getUint8(offset)) & 255);
    return (((~crc >>> 15) | (~crc << 17)) + 0xa282ead8) >>> 0;
  };
}
