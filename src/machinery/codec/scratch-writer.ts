import { BinaryWriter } from '@bufbuild/protobuf/wire';

/** Empty between calls, so servers can share it. Growing a new one costs more than encoding a small object. */
const scratch = new BinaryWriter();

/** The bytes that `write` wrote. It must not call this again. */
export function written(write: (writer: BinaryWriter) => void): Uint8Array {
  try {
    write(scratch);
  } catch (error) {
    scratch.finish();
    throw error;
  }
  return scratch.finish();
}
