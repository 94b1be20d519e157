// /statusz and /flagz: text for people, and in later releases an object for programs.
import type { ApiRequest } from '../endpoints/api-request.ts';
import { covers, MEDIA_TYPES, notAcceptable, type Output, parseAccept } from '../endpoints/negotiate.ts';
import { sendText } from '../endpoints/send.ts';
import { sendJson } from '../endpoints/serialize.ts';
import type { Catalog } from '../releases/catalog.ts';
import type { Features } from '../releases/features.ts';

const GROUP = 'config.k8s.io';
const NOT_FOR_DEBUGGING = ['/api', '/apis', '/openapi', '/openid', '/.well-known'];
const CAUTION =
  'Warning: This endpoint is not meant to be machine parseable, has no formatting compatibility guarantees and is for debugging purposes only.';

export interface Page {
  readonly kind: 'Statusz' | 'Flagz';
  readonly fields: object;
  readonly lines: readonly string[];
}

export function statusPage({ name, release, features }: Catalog, listed: readonly string[]): Page {
  const uptimeSeconds = Math.floor(process.uptime());
  const started = new Date(performance.timeOrigin);
  const roots = new Set(listed.map((path) => `/${path.split('/')[1]}`));
  const paths = [...roots].filter((root) => !NOT_FOR_DEBUGGING.includes(root)).sort();
  const [minutes, seconds] = [Math.floor(uptimeSeconds / 60), uptimeSeconds].map((n) => `${n % 60}`.padStart(2, '0'));
  const startTime = started.toISOString().replace(/\.\d+/, '');
  return {
    kind: 'Statusz',
    fields: { startTime, uptimeSeconds, goVersion: '', binaryVersion: release.version, emulationVersion: name, paths },
    lines: [
      `Started: ${started.toUTCString()}`,
      `Up: ${Math.floor(uptimeSeconds / 3600)} hr ${minutes} min ${seconds} sec`,
      `Binary version: ${release.version}`,
      `Emulation version: ${name}`,
      ...(features.has('StatusPagePaths') ? [`Paths: ${paths.join(' ')}`] : []),
    ],
  };
}

export const flagsPage = (flags: Readonly<Record<string, string>>): Page => ({
  kind: 'Flagz',
  fields: { flags },
  lines: Object.entries(flags).map(([name, value]) => `${name}=${value}`),
});

/** An object is given only to a client that names its kind and version. */
function choose(accept: string, kind: string, features: Features): Output | 'text' {
  const versions = [
    ...(features.has('StatusPagesStructured') ? ['v1alpha1'] : []),
    ...(features.has('StatusPagesBeta') ? ['v1beta1'] : []),
  ];
  for (const range of parseAccept(accept.trim() || '*/*')) {
    const [as, group, version] = ['as', 'g', 'v'].map((name) => range.parameters.get(name));
    if (!as && !group && !version && ['*/*', 'text/*', 'text/plain'].includes(range.type)) return 'text';
    const media = (['json', 'yaml'] as const).find((each) => covers(range, MEDIA_TYPES[each]));
    if (media && as === kind && group === GROUP && versions.includes(version ?? ''))
      return { media, as: { kind, apiVersion: `${GROUP}/${version}` } };
  }
  const offered = versions.length > 0 ? 'application/json, application/yaml, text/plain' : 'text/plain';
  throw notAcceptable(`only the following media types are accepted: ${offered}`);
}

export async function sendPage(request: ApiRequest, { kind, fields, lines }: Page, features: Features): Promise<void> {
  const output = choose(request.header('accept'), kind, features);
  const [page, name] = [kind.toLowerCase(), 'apiserver'];
  const title = kind === 'Flagz' && !features.has('StatusPagesStructured') ? 'kube-apiserver flags' : `${name} ${page}`;
  if (output === 'text') return sendText(request, 200, ['', title, CAUTION, '', ...lines, ''].join('\n'));
  if (output.as?.apiVersion.endsWith('alpha1') && features.has('StatusPagesBeta'))
    request.warn(`This version of the ${page} endpoint is deprecated. Please use a newer version.`);
  await sendJson(request, 200, output, JSON.stringify({ ...output.as, metadata: { name }, ...fields }));
}
