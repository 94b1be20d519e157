// Masks what two correct servers choose differently, and nothing else.
// A value is masked only if it is well formed and the client did not ask for it.
import { isIPv4 } from 'node:net';
import { isObject } from './json.ts';

const DAY_MS = 24 * 3600 * 1000;
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const SUFFIX = '[bcdfghjklmnpqrstvwxz2456789]{5}';
const TIMESTAMP = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{6})?Z/g;
const PATTERNS = [
  [
    TIMESTAMP,
    (time, micro) =>
      Math.abs(Date.parse(time) - Date.now()) < DAY_MS ? `<now${micro ? ', in microseconds' : ''}>` : time,
  ],
  [new RegExp(`kube-api-access-${SUFFIX}`, 'g'), 'kube-api-access-<random>'],
  [/X509SHA256=[0-9a-f]{64}/g, 'X509SHA256=<client certificate>'],
];

const list = (value) => (Array.isArray(value) ? value : []);
const nodePortsOf = (service) => [
  ...list(service?.spec?.ports).map((port) => port?.nodePort),
  service?.spec?.healthCheckNodePort,
];

/** Maps each value that the server chose for `object`, when given `sent`, to its placeholder. */
export function chosenValues(object, sent, age) {
  const chosen = new Map();
  const asked = JSON.stringify(sent) ?? '';
  const note = (value, label) => asked.includes(JSON.stringify(value)) || chosen.set(value, `<${age} ${label}>`);
  const { uid, name, generateName } = object?.metadata ?? {};

  if (UUID.test(uid)) note(uid, 'uid');
  if (
    typeof name === 'string' &&
    typeof generateName === 'string' &&
    new RegExp(`${SUFFIX}$`).test(name) &&
    !sent?.metadata?.name
  ) {
    chosen.set(name, `${name.slice(0, -5)}<random>`);
  }
  if (object?.kind === 'Service') {
    if (isIPv4(String(object.spec?.clusterIP))) note(object.spec.clusterIP, 'cluster IP');
    for (const [index, port] of nodePortsOf(object).entries()) {
      if (Number.isInteger(port) && port > 0 && !chosen.has(port) && !nodePortsOf(sent).includes(port))
        chosen.set(port, `<${age} node port ${index}>`);
    }
  }
  return chosen;
}

/** A function that masks chosen values in a JSON value. Only node ports are masked as numbers. */
function masker(chosen) {
  const words = [...chosen].filter(([value]) => typeof value === 'string' || value >= 30000);
  const patterns = [
    ...words.map(([value, placeholder]) => [
      new RegExp(`\\b${String(value).replace(/\W/g, '\\$&')}\\b`, 'g'),
      placeholder,
    ]),
    ...PATTERNS,
  ];
  const maskText = (text) =>
    text.length < 5
      ? text
      : patterns.reduce((result, [pattern, placeholder]) => result.replace(pattern, placeholder), text);

  return function mask(value, key) {
    if (typeof value === 'string') return maskText(value);
    if (typeof value === 'number')
      return key === 'nodePort' || key === 'healthCheckNodePort' ? (chosen.get(value) ?? value) : value;
    if (Array.isArray(value)) return value.map((item) => mask(item));
    if (!isObject(value)) return value;
    const result = {};
    for (const name in value) result[name.startsWith('k:') ? maskText(name) : name] = mask(value[name], name);
    return result;
  };
}

const sortBy = (items, keyOf) => list(items).sort((a, b) => keyOf(a).localeCompare(keyOf(b)));

/** `stored` is {object, chosen} for the object that the request changes, if there is one. */
export function normalise(answer, sent, stored) {
  const mask = masker(new Map([...chosenValues(answer.body, sent, 'new'), ...(stored?.chosen ?? [])]));
  const body = mask(answer.body);

  const version = body?.metadata?.resourceVersion;
  if (typeof version === 'string' && /^\d+$/.test(version) && (stored || version !== sent?.metadata?.resourceVersion)) {
    body.metadata.resourceVersion =
      version === stored?.object.metadata.resourceVersion ? '<stored version>' : '<new version>';
  }
  // The server orders these entries by their time.
  sortBy(body?.metadata?.managedFields, (entry) => `${entry?.manager} ${entry?.operation} ${entry?.subresource}`);
  if (body?.kind === 'SelfSubjectRulesReview') {
    for (const rules of [body.status?.resourceRules, body.status?.nonResourceRules])
      sortBy(rules, (rule) => JSON.stringify(Object.entries(rule ?? {}).sort()));
  }
  return { ...answer, body, warnings: mask(answer.warnings) };
}
