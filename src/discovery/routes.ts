import { createHash } from 'node:crypto';
import type { Resources, ServedGroupVersion } from '../contracts/resources.ts';
import type { ApiRequest } from '../endpoints/api-request.ts';
import { ALL_MEDIA, MEDIA_TYPES, negotiate, type Output } from '../endpoints/negotiate.ts';
import { sendValue } from '../endpoints/serialize.ts';
import { methodNotAllowed } from '../machinery/errors/status-error.ts';
import { versionOf } from '../machinery/object.ts';
import type { Catalog } from '../releases/catalog.ts';
import { aggregatedDiscovery, apiVersions, group, groupList, resourceList } from './discovery.ts';

const AGGREGATED = 'APIGroupDiscoveryList';

/** Answers for `/api`, `/apis` and the groups and versions under them. */
export class DiscoveryRoutes {
  private readonly aggregated = new WeakMap<
    readonly ServedGroupVersion[],
    Map<string, { document: object; etag: string }>
  >();

  constructor(
    private readonly catalog: Catalog,
    private readonly resources: Resources,
    /** Where clients can reach the server, as `host:port`. */
    private readonly address: () => string,
  ) {}

  /** Returns false if there is no such document. */
  async handle(request: ApiRequest): Promise<boolean> {
    const [root, ...rest] = request.url.segments;
    const served = this.resources.groupVersions();
    if (rest.length === 0) {
      const output = negotiate(request, {
        media: ALL_MEDIA,
        allows: (kind, apiVersion) =>
          kind === AGGREGATED &&
          this.catalog.discoveryVersions.some((each) => apiVersion === `apidiscovery.k8s.io/${each}`),
      });
      if (output.as) await this.sendAggregated(request, output, root === 'api' ? 'api' : 'apis');
      else if (root === 'api') await this.send(request, output, 'APIVersions', apiVersions(this.address()));
      else await this.send(request, output, 'APIGroupList', groupList(served));
      return true;
    }
    const isGroup = root === 'apis' && rest.length === 1;
    const groupVersion = isGroup ? undefined : served.find(({ apiVersion }) => apiVersion === rest.join('/'));
    const document = isGroup
      ? group(served, rest[0] ?? '')
      : groupVersion && resourceList(groupVersion, this.catalog.features.has('StorageVersionHash'));
    if (!document) return false;
    if (request.exchange.method !== 'GET') throw methodNotAllowed();
    await this.send(
      request,
      negotiate(request, { media: ALL_MEDIA }),
      isGroup ? 'APIGroup' : 'APIResourceList',
      document,
    );
    return true;
  }

  private send(request: ApiRequest, output: Output, kind: string, document: object): Promise<void> | undefined {
    return sendValue(request, 200, output, this.catalog.struct(`meta.v1.${kind}`), document);
  }

  private sendAggregated(request: ApiRequest, output: Output, root: 'api' | 'apis'): Promise<void> | undefined {
    const served = this.resources.groupVersions();
    const byRoot = this.aggregated.get(served) ?? new Map<string, { document: object; etag: string }>();
    const version = versionOf(output.as?.apiVersion ?? '');
    let known = byRoot.get(root + version);
    if (!known) {
      const document = aggregatedDiscovery(served, root, version);
      known = {
        document,
        etag: `"${createHash('sha512').update(JSON.stringify(document)).digest('hex').toUpperCase()}"`,
      };
      this.aggregated.set(served, byRoot.set(root + version, known));
    }
    const headers = request.responseHeaders(
      `${MEDIA_TYPES[output.media]};g=apidiscovery.k8s.io;v=${version};as=${AGGREGATED}`,
    );
    Object.assign(headers, { etag: known.etag, vary: 'Accept', 'cache-control': 'public' });
    if (request.header('if-none-match') === known.etag) return void request.exchange.send(304, headers);
    return sendValue(
      request,
      200,
      output,
      this.catalog.struct(`apidiscovery.${version}.${AGGREGATED}`),
      known.document,
      headers,
    );
  }
}
