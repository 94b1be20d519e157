import { StatusError } from '../machinery/errors/status-error.ts';
import type { ApiRequest } from './api-request.ts';

export type Media = 'json' | 'yaml' | 'protobuf';

export const MEDIA_TYPES: Readonly<Record<Media, string>> = {
  json: 'application/json',
  yaml: 'application/yaml',
  protobuf: 'application/vnd.kubernetes.protobuf',
};
export const ALL_MEDIA: readonly Media[] = ['json', 'yaml', 'protobuf'];
/** Custom resources have no protobuf form. */
export const TEXT_MEDIA: readonly Media[] = ['json', 'yaml'];

/** How an answer is to be written. */
export interface Output {
  readonly media: Media;
  /** Another kind to show the object as, such as `Table`, with its `apiVersion`. */
  readonly as?: { readonly kind: string; readonly apiVersion: string };
  readonly pretty?: boolean;
}

export interface MediaRange {
  readonly type: string;
  readonly parameters: ReadonlyMap<string, string>;
  readonly weight: number;
}

const PLAIN_OUTPUTS = new Map<string, Output>([
  ['', { media: 'json' }],
  ...['application/json', 'application/json, */*'].map((accept) => [accept, { media: 'json' }] as const),
  ...['', ', */*', ',application/json'].map((rest) => [MEDIA_TYPES.protobuf + rest, { media: 'protobuf' }] as const),
]);

/** kube-apiserver's rule, which is no order: an exact type passes a wildcard of a greater weight, and the reverse. */
const goesBefore = (a: MediaRange, b: MediaRange): boolean =>
  a.weight > b.weight ||
  (!a.type.startsWith('*/') && b.type.startsWith('*/')) ||
  (!a.type.endsWith('/*') && b.type.endsWith('/*'));

function parseRange(clause: string): MediaRange {
  const [type = '', ...rest] = clause.split(';').map((part) => part.trim());
  const pairs = rest.map((pair) => pair.split('=')).filter((pair) => pair.length === 2 && pair[1]);
  const parameters = new Map(pairs.map(([name = '', value = '']) => [name.trim(), value.trim()]));
  return { type: type === '*' ? '*/*' : type, parameters, weight: Number(parameters.get('q') ?? 1) || 0 };
}

/** The most wanted first. */
export function parseAccept(accept: string): MediaRange[] {
  const ranges: MediaRange[] = [];
  for (const range of accept.split(',', 64).map(parseRange))
    if (range.type.includes('/'))
      ranges.splice(ranges.findLastIndex((other) => !goesBefore(range, other)) + 1, 0, range);
  return ranges;
}

export const covers = ({ type }: MediaRange, mediaType: string): boolean =>
  type === mediaType || type === '*/*' || type === 'application/*';

export interface Offer {
  /** For the object as itself. */
  readonly media: readonly Media[];
  /** Whether it can be shown as another kind. */
  allows?(kind: string, apiVersion: string, media: Media): boolean;
  readonly isWatch?: boolean;
  readonly isList?: boolean;
}

/** `undefined` if nothing that is offered is accepted. */
export function chooseOutput(request: ApiRequest, offer: Offer): Output | undefined {
  const accept = request.header('accept');
  const plain = PLAIN_OUTPUTS.get(accept);
  const output = plain && offer.media.includes(plain.media) ? plain : findOutput(parseAccept(accept), offer);
  return output?.media === 'json' && !offer.isWatch && wantsPretty(request) ? { ...output, pretty: true } : output;
}

function findOutput(ranges: MediaRange[], offer: Offer): Output | undefined {
  for (const range of ranges) {
    const { parameters } = range;
    const [kind, group, version, stream] = ['as', 'g', 'v', 'stream'].map((name) => parameters.get(name));
    if ((stream && stream !== 'watch') || parameters.has('sv')) continue;
    const as = kind || group || version ? { kind: kind ?? '', apiVersion: `${group}/${version}` } : undefined;
    const media = ALL_MEDIA.find(
      (each) =>
        covers(range, MEDIA_TYPES[each]) &&
        !(stream && each === 'yaml') &&
        (as ? offer.allows?.(as.kind, as.apiVersion, each) : offer.media.includes(each)),
    );
    if (media) return { media, as, pretty: parameters.get('pretty') === '1' };
  }
  return undefined;
}

/** People are given indented JSON without asking. */
function wantsPretty(request: ApiRequest): boolean {
  const asked = request.query.get('pretty');
  return asked ? /^(?:1|t|T|true|True|TRUE)$/.test(asked) : /^(?:curl|Wget|Mozilla)/.test(request.header('user-agent'));
}

export const listMedia = (media: readonly Media[], suffix = ''): string =>
  media.map((each) => MEDIA_TYPES[each] + suffix).join(', ');

export const notAcceptable = (message: string): StatusError => new StatusError(406, 'NotAcceptable', message);

/** Throws a 406 if nothing that is offered is accepted. */
export function negotiate(request: ApiRequest, offer: Offer): Output {
  const accept = request.header('accept');
  // kube-apiserver's router looks first, for all but custom resources and the lists of groups. It knows no `application/*`.
  const isRouted = ({ type }: MediaRange): boolean => type === '*/*' || Object.values(MEDIA_TYPES).includes(type);
  const streams = (): string =>
    listMedia(
      offer.media.filter((media) => media !== 'yaml'),
      ';stream=watch',
    );
  const hasRoute = offer.media !== TEXT_MEDIA && (request.url.segments[0] === 'api' || request.url.segments.length > 2);
  if (hasRoute && accept && !PLAIN_OUTPUTS.has(accept) && !parseAccept(accept).some(isRouted)) {
    const offered = listMedia(offer.media) + (offer.isList || offer.isWatch ? `, ${streams()}` : '');
    throw new StatusError(406, 'NotAcceptable', `406: Not Acceptable\n\nAvailable representations: ${offered}`, {});
  }
  const output = chooseOutput(request, offer);
  if (output && !(offer.isWatch && output.media === 'yaml')) return output;
  throw notAcceptable(`only the following media types are accepted: ${output ? streams() : listMedia(offer.media)}`);
}

export function contentTypeOf(request: ApiRequest): string {
  const header = request.header('content-type');
  const end = header.indexOf(';');
  return (end < 0 ? header : header.slice(0, end).trim()).toLowerCase();
}

export const unsupportedMedia = (accepted: string): StatusError =>
  new StatusError(
    415,
    'UnsupportedMediaType',
    `the body of the request was in an unknown format - accepted media types include: ${accepted}`,
  );

/** The format of the body. Throws a 415. */
export function inputMedia(request: ApiRequest, offered: readonly Media[]): Media {
  const type = contentTypeOf(request);
  const media = type === '' ? 'json' : offered.find((each) => MEDIA_TYPES[each] === type);
  if (!media) throw unsupportedMedia(listMedia(offered));
  return media;
}
