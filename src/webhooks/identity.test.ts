import { expect, test } from 'vitest';
import { userNamesFor } from './identity.ts';

test('a name without a port is only for port 443', () => {
  expect(userNamesFor('a.b.svc', 8443)).toEqual(['a.b.svc:8443', '*.b.svc:8443', '*.svc:8443', '*']);
  expect(userNamesFor('a.svc', 443)).toEqual(['a.svc:443', '*.svc:443', 'a.svc', '*.svc', '*']);
});
