import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { issue } from '../../../test/support/certificates.ts';
import { fileWith } from '../../../test/support/configured.ts';
import { scratchFolder } from '../../../test/support/server.ts';
import { readSystemRoots } from './system-roots.ts';

test('SSL_CERT_FILE and every folder of SSL_CERT_DIR are read, and what is missing or broken is left out', () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'any-name'), issue('in a folder').certificate);
  const broken = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';
  const { certificates } = readSystemRoots({
    SSL_CERT_FILE: fileWith(broken + issue('in the file').certificate),
    SSL_CERT_DIR: [join(folder, 'none'), folder].join(delimiter),
  });
  expect(certificates.map(({ subject }) => subject.commonName)).toEqual(['in the file', 'in a folder']);
});
