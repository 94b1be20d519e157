import { generateKeyPairSync, X509Certificate } from 'node:crypto';
import { KeyUsagesExtension, X509Certificate as Outside } from '@peculiar/x509';
import { expect, test } from 'vitest';
import { parseCertificate } from './certificate.ts';
import { alternativeNamesOf, CLIENT_AUTH, keyIdOf, writeCertificate, writeName } from './write.ts';

const keys = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const publicKey = keys.publicKey.export({ type: 'spki', format: 'der' });
const [notBefore, notAfter] = [new Date('2049-12-31T23:59:59Z'), new Date('2050-01-01T00:00:00Z')];
const write = (more) =>
  writeCertificate(
    { subject: writeName('leaf'), publicKey, notBefore, notAfter, keyUsages: 1, ...more },
    { name: writeName('ca'), keyId: keyIdOf(publicKey), key: keys.privateKey },
  );

test('OpenSSL reads what was written', () => {
  const groups = ['é', 'x'.repeat(70_000)];
  const der = write({
    subject: writeName('leaf', groups),
    extendedUsages: [CLIENT_AUTH, '1.3.6.1.4.1.311.10.3.3'],
    alternativeNames: alternativeNamesOf(['a.example', '0.0.0.1', '::1']),
  });
  const read = new X509Certificate(der);
  expect(read.verify(keys.publicKey)).toBe(true);
  expect(read.subject).toBe(`O=é\nO=${groups[1]}\nCN=leaf`);
  expect(read.subjectAltName).toBe('DNS:a.example, IP Address:0.0.0.1, IP Address:0:0:0:0:0:0:0:1');
  expect(read.keyUsage).toEqual([CLIENT_AUTH, '1.3.6.1.4.1.311.10.3.3']);
  expect([new Date(read.validFrom), new Date(read.validTo), read.ca]).toEqual([notBefore, notAfter, false]);
  expect(parseCertificate(der)).toMatchObject({ notBefore: +notBefore, notAfter: +notAfter });
});

test.each([1, 5, 32, 128, 256, 257])('the key usages %i are read back', (keyUsages) => {
  expect(new Outside(write({ keyUsages })).getExtension(KeyUsagesExtension).usages).toBe(keyUsages);
});
