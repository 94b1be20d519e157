import { createPrivateKey, X509Certificate } from 'node:crypto';
import type { Secret } from '#catalog/types/core.v1.ts';
import { decodedLength } from '../../machinery/codec/base64.ts';
import { jsonTypeOf } from '../../machinery/codec/decode.ts';
import { bytesIn } from '../../machinery/codec/decode-protobuf.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { parseJson } from '../../machinery/json/parse.ts';
import { isObject, setOwn } from '../../machinery/json/value.ts';
import { readPem, writePem } from '../../machinery/pem.ts';
import { STEP_SIZE, type Steps } from '../../machinery/steps/steps.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { configKey } from '../../machinery/validation/formats.ts';
import { ageColumn, countColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { inTurns } from '../../turns/in-turns.ts';
import { checkImmutable, MAX_DATA_BYTES } from './immutable.ts';

const ACCOUNT_NAME = 'kubernetes.io/service-account.name';
const TLS = 'kubernetes.io/tls';

const textOf = (base64: string | undefined): string => Buffer.from(base64 ?? '', 'base64').toString();

function checkJsonKey({ data }: Secret, key: string, check: Check): void {
  const at = check.at('data').item(key);
  if (data?.[key] === undefined) {
    at.required();
    return;
  }
  try {
    const { value } = parseJson(textOf(data[key]));
    if (value !== null && !isObject(value))
      throw new Error(`json: cannot unmarshal ${jsonTypeOf(value)} into Go value of type map[string]interface {}`);
  } catch (error) {
    at.invalid('<secret contents redacted>', messageOf(error));
  }
}

function checkType(secret: Secret, check: Check): void {
  const { type, data = {}, metadata } = secret;
  const require = (key: string, isThere = data[key] !== undefined): void => {
    if (!isThere) check.at('data').item(key).required();
  };
  switch (type) {
    case 'kubernetes.io/service-account-token':
      check.at('metadata.annotations').item(ACCOUNT_NAME).present(metadata.annotations?.[ACCOUNT_NAME]);
      break;
    case 'kubernetes.io/dockercfg':
    case 'kubernetes.io/dockerconfigjson':
      checkJsonKey(secret, type.replace('kubernetes.io/', '.'), check);
      break;
    case 'kubernetes.io/basic-auth':
      for (const key of ['username', 'password']) require(key, (data.username ?? data.password) !== undefined);
      break;
    case 'kubernetes.io/ssh-auth':
      require('ssh-privatekey', Boolean(data['ssh-privatekey']));
      break;
    case TLS:
      for (const key of ['tls.crt', 'tls.key']) require(key);
  }
}

/** Why a certificate and a key are not a pair, in Go's words. */
function keyPairProblem(certificatePem: string, keyPem: string): string | undefined {
  const [certificates, keys] = [readPem(certificatePem), readPem(keyPem)];
  const skipping = (blocks: typeof keys): string =>
    `after skipping PEM blocks of the following types: [${blocks.map(({ type }) => type).join(' ')}]`;
  const certificate = certificates.find(({ type }) => type === 'CERTIFICATE');
  const key = keys.find(({ type }) => type.endsWith('PRIVATE KEY'));
  if (certificates.length === 0) return 'tls: failed to find any PEM data in certificate input';
  if (!certificate && certificates.length === 1 && certificates[0]?.type.endsWith('PRIVATE KEY')) {
    return 'tls: failed to find certificate PEM data in certificate input, but did find a private key; PEM inputs may have been switched';
  }
  if (!certificate) return `tls: failed to find "CERTIFICATE" PEM block in certificate input ${skipping(certificates)}`;
  if (keys.length === 0) return 'tls: failed to find any PEM data in key input';
  if (!key && keys.length === 1 && keys[0]?.type === 'CERTIFICATE')
    return 'tls: found a certificate rather than a key in the PEM for the private key';
  if (!key) return `tls: failed to find PEM block with type ending in "PRIVATE KEY" in key input ${skipping(keys)}`;
  let problem = 'x509: malformed certificate';
  try {
    const parsed = new X509Certificate(certificate.bytes);
    problem = 'tls: failed to parse private key';
    const privateKey = createPrivateKey(writePem(key));
    if (privateKey.asymmetricKeyType !== parsed.publicKey.asymmetricKeyType)
      return 'tls: private key type does not match public key type';
    return parsed.checkPrivateKey(privateKey) ? undefined : 'tls: private key does not match public key';
  } catch {
    return problem;
  }
}

function* checkData(secret: Secret, check: Check): Steps {
  const { data = {} } = secret;
  let bytes = 0;
  const checkOne = (key: string): void => {
    check.at('data').item(key).matches(key, configKey);
    bytes += decodedLength(data[key] ?? '');
  };
  yield* check.eachInSteps(Object.keys(data), checkOne, STEP_SIZE);
  if (bytes > MAX_DATA_BYTES) check.at('data').tooLong(MAX_DATA_BYTES);
  checkType(secret, check);
}

export const secrets: ResourceDefinition = defineResource<Secret>('v1', 'secrets', {
  recheckMetadata: 'both',
  defaults(secret) {
    secret.type ??= 'Opaque';
    const { stringData = {} } = secret;
    for (const key of Object.keys(stringData)) {
      secret.data ??= {};
      setOwn(secret.data, key, bytesIn(stringData, key).toString('base64'));
    }
    secret.stringData = undefined;
  },
  validate(secret, check, old, { context }) {
    if (old) check.at('type').immutable(secret.type, old.type);
    checkImmutable(secret, old, ['data'], check);
    return inTurns(context, checkData(secret, check));
  },
  warnings({ type, data }) {
    const problem = type === TLS ? keyPairProblem(textOf(data?.['tls.crt']), textOf(data?.['tls.key'])) : undefined;
    return problem ? [problem] : [];
  },
  fields: { type: ({ type }) => type ?? '' },
  columns: [
    nameColumn,
    textColumn('Type', ({ type }) => type),
    countColumn('Data', ({ data = {} }) => Object.keys(data).length, 'string'),
    ageColumn,
  ],
});
