import { canonicalBase64 } from '../../machinery/codec/base64.ts';
import { identity, type Rules } from '../../storage/encryption/chain.ts';
import { CIPHERS, type CipherName, keyProvider } from '../../storage/encryption/ciphers.ts';
import type { Provider } from '../../storage/encryption/provider.ts';
import type { Warn } from '../read-source.ts';
import { Fields } from './fields.ts';

export interface KmsSettings {
  readonly name: string;
  readonly socketPath: string;
  readonly timeoutMs: number;
}

const PROVIDERS = [...Object.keys(CIPHERS), 'identity', 'kms'];
const NOT_RESOURCES = ['apiserveripinfo.', 'serviceipallocations.', 'servicenodeportallocations.'];

/** `earlier` are those before it in the file, and `others` the rest of its own list. */
function resourceProblem(
  resource: string,
  earlier: ReadonlySet<string>,
  others: ReadonlySet<string>,
): string | undefined {
  const group = resource.slice(resource.indexOf('.') + 1);
  if (resource !== resource.toLowerCase()) return 'resource name should not contain capital letters';
  if (NOT_RESOURCES.includes(resource)) return 'resources which do not have REST API/s cannot be encrypted';
  if (group === 'events.k8s.io') return "these objects are stored as the core group's: use 'events'";
  if (group === 'extensions') return "'extensions' group has been removed and cannot be used for encryption";
  if (group === '*' && resource !== '*.*') return 'encrypting the same resource across groups is not supported';
  if (others.has(resource)) return 'the same resource cannot be specified multiple times';
  const mask = [`*.${group}`, '*.*'].find((each) => earlier.has(each) || others.has(each));
  return mask && `${resource} is masked by the rule ${mask}`;
}

function keysOf(cipher: CipherName, settings: Fields): Provider[] {
  const keys = settings.only('keys').children('keys');
  if (keys.length === 0) settings.fail('keys', 'at least one is required');
  return keys.map((key) => {
    const secret = key.only('name', 'secret').parsed('secret', (text) => Buffer.from(canonicalBase64(text), 'base64'));
    const { keySizes } = CIPHERS[cipher];
    if (!keySizes.includes(secret.length))
      key.fail('secret', `is ${secret.length} bytes long, and must be ${keySizes.join(' or ')}`);
    return keyProvider(cipher, key.required('name'), secret);
  });
}

function kmsSettingsOf(kms: Fields): KmsSettings {
  if (kms.text('apiVersion') !== 'v2') kms.fail('apiVersion', 'must be v2: KMS v1 is deprecated and not supported');
  const name = kms.only('apiVersion', 'name', 'endpoint', 'timeout').required('name');
  if (name.includes(':')) kms.fail('name', "must not contain ':'");
  const timeoutMs = kms.has('timeout') ? kms.duration('timeout') || kms.fail('timeout', 'must be more than 0s') : 3000;
  return { name, socketPath: kms.parsed('endpoint', socketPathOf), timeoutMs };
}

/** Only the URL's path counts, and `/@name` is an abstract socket. */
function socketPathOf(endpoint: string): string {
  const [, path] = /^unix:(?:\/\/[^/]*|(?!\/\/))(\/[^?#]+)/i.exec(endpoint) ?? [];
  if (!path) throw new Error('must be unix:///PATH');
  return decodeURIComponent(path).replace(/^\/@/, '\0');
}

/** Reads an EncryptionConfiguration. Throws with the field that is wrong. With `warn`, an unknown one is not. */
export function readEncryptionConfig(text: string, kmsFor: (settings: KmsSettings) => Provider, warn?: Warn): Rules {
  const root = Fields.ofYaml(text, warn);
  // The header from before Kubernetes 1.13 is still taken, and many guides have it.
  const header = `${root.header('apiVersion')} ${root.header('kind')}`;
  if (header !== 'v1 EncryptionConfig' && header !== 'apiserver.config.k8s.io/v1 EncryptionConfiguration') {
    root.oneOf('apiVersion', ['apiserver.config.k8s.io/v1']);
    root.oneOf('kind', ['EncryptionConfiguration']);
  }
  root.only('apiVersion', 'kind', 'resources');
  const entries = root.children('resources');
  if (entries.length === 0) root.fail('resources', 'at least one is required');
  const rules = new Map<string, Provider[]>();
  const kmsNames = new Set<string>();

  function providersOf(item: Fields): Provider[] {
    item.only(...PROVIDERS);
    const [type, ...others] = PROVIDERS.filter((name) => item.has(name));
    if (!type) return item.fail(PROVIDERS.join('|'), 'one is required');
    if (others[0]) item.fail(others[0], 'more than one provider specified in a single element');
    if (type === 'identity') {
      item.child(type).only();
      return [identity];
    }
    if (type !== 'kms') return keysOf(type as CipherName, item.child(type));
    const settings = kmsSettingsOf(item.child(type));
    if (kmsNames.size === kmsNames.add(settings.name).size) item.child(type).fail('name', 'repeats an earlier one');
    return [kmsFor(settings)];
  }

  for (const entry of entries) {
    const resources = entry.only('resources', 'providers').texts('resources');
    const providers = entry.children('providers').flatMap(providersOf);
    if (resources.length === 0) entry.fail('resources', 'at least one is required');
    if (providers.length === 0) entry.fail('providers', 'at least one is required');
    const qualified = resources.map((given) => (given.includes('.') ? given : `${given}.`));
    for (const [index, resource] of qualified.entries()) {
      const others = new Set(qualified.toSpliced(index, 1));
      const problem =
        resources[index] === '*'
          ? "use '*.' for the core group, or '*.*' for all"
          : resourceProblem(resource, new Set(rules.keys()), others);
      if (problem) entry.fail(`resources[${index}]`, problem);
      rules.set(resource, [...(rules.get(resource) ?? []), ...providers]);
    }
  }
  return rules;
}
