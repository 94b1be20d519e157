import type { OutgoingHttpHeaders } from 'node:http';
import type { Resources } from '../contracts/resources.ts';
import type { ApiRequest } from '../endpoints/api-request.ts';
import { covers, parseAccept } from '../endpoints/negotiate.ts';
import { sendBytes } from '../endpoints/send.ts';
import type { ServedForms } from '../registry/served-forms.ts';
import type { Catalog } from '../releases/catalog.ts';
import type { Document, OpenApi } from './openapi/index.ts';

const JSON_TYPE = 'application/json';
/** The index is JSON, but kube-apiserver labels it as text. */
const INDEX_TYPE = 'text/plain; charset=utf-8';

/** The type of an answer. Clients also ask with `@` before `v1.0`, which is no valid media type. */
const protobufType = (version: string): string => `application/com.github.proto-openapi.spec.${version}.v1.0+protobuf`;

function chooseType(request: ApiRequest, version: string): string | undefined {
  for (const range of parseAccept(request.header('accept') || '*/*')) {
    if (covers(range, JSON_TYPE)) return JSON_TYPE;
    if (range.type.replace('@', '.') === protobufType(version)) return protobufType(version);
  }
  return undefined;
}

/** Answers for `/openapi/`. The code that makes the documents is loaded by the first request. */
export class OpenApiRoutes {
  private documents: Promise<OpenApi> | undefined;

  constructor(
    private readonly catalog: Catalog,
    private readonly resources: Resources,
    private readonly gitVersion: string,
    private readonly servedForms: ServedForms,
  ) {}

  /** Returns false if there is no such document. */
  async handle(request: ApiRequest): Promise<boolean> {
    const [, version, ...rest] = request.url.segments;
    if (version !== 'v3' && (version !== 'v2' || rest.length > 0)) return false;
    this.documents ??= import('./openapi/index.ts').then(
      ({ OpenApi }) => new OpenApi(this.catalog, this.resources, this.gitVersion, this.servedForms),
    );
    const openApi = await this.documents;

    const isIndex = version === 'v3' && rest.length === 0;
    const type = isIndex ? INDEX_TYPE : chooseType(request, version);
    const path = rest.join('/');
    let document: Document | undefined;
    if (isIndex) document = await openApi.v3Index();
    else if (type && version === 'v2') document = await (type === JSON_TYPE ? openApi.v2Json() : openApi.v2Protobuf());
    else if (type) document = await (type === JSON_TYPE ? openApi.v3(path) : openApi.v3Protobuf(path));

    if (document)
      await send(
        request,
        { ...request.responseHeaders(type), etag: `"${document.hash}"`, vary: 'Accept-Encoding, Accept' },
        document,
        path,
      );
    else request.exchange.send(type ? 404 : 406, request.responseHeaders());
    return true;
  }
}

function send(
  request: ApiRequest,
  headers: OutgoingHttpHeaders,
  { bytes, hash }: Document,
  path: string,
): Promise<void> | undefined {
  const askedHash = path && request.query.get('hash');
  if (askedHash && askedHash !== hash)
    return void request.exchange.send(301, { ...headers, location: `/openapi/v3/${encodeURI(path)}?hash=${hash}` });
  // A URL with its hash names the same bytes for ever.
  if (askedHash)
    Object.assign(headers, {
      'cache-control': 'public, immutable',
      expires: new Date(Date.now() + 365 * 86_400_000).toUTCString(),
    });
  if (request.header('if-none-match') === headers.etag) return void request.exchange.send(304, headers);
  return sendBytes(request, 200, headers, bytes);
}
