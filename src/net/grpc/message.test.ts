import { expect, test } from 'vitest';
import { Code, GrpcError } from './connection.ts';
import { Message } from './message.ts';

test.each(['07', '0a05', '08', '0b', '0e'])('the malformed message %s is refused with a GrpcError', (hex) => {
  const read = () => new Message(Buffer.from(hex, 'hex'));
  expect(read).toThrow(new GrpcError(Code.internal, 'proto: cannot parse invalid wire-format data'));
});
