// What a backend says of itself: its resources and its OpenAPI.
import type { APIGroupDiscoveryList, APIResourceDiscovery } from '#catalog/types/apidiscovery.v2.ts';
import type { APIResource, APIResourceList } from '#catalog/types/meta.v1.ts';
import type { RemoteDocuments } from '../contracts/resources.ts';
import { decodeValue } from '../machinery/codec/decode.ts';
import { parseJson } from '../machinery/json/parse.ts';
import { getOwn, isObject, type Json } from '../machinery/json/value.ts';
import type { Catalog } from '../releases/catalog.ts';
import type { Backend } from './backend.ts';

export const NO_DOCUMENTS: RemoteDocuments = { isStale: true, resources: [] };

export class DocumentReader {
  constructor(
    private readonly catalog: Catalog,
    private readonly backend: Backend,
    private readonly group: string,
    private readonly version: string,
  ) {}

  /** Never rejects. A backend need not publish OpenAPI. */
  async read(earlier: RemoteDocuments): Promise<RemoteDocuments> {
    const [resources, openApiV2, openApiV3] = await Promise.all([
      this.resources().catch(() => undefined),
      this.openApiV2(earlier.openApiV2).catch(() => earlier.openApiV2),
      this.openApiV3().catch(() => earlier.openApiV3),
    ]);
    return { isStale: !resources, resources: resources ?? [], openApiV2, openApiV3 };
  }

  private decode<T>(type: string, text: string): T {
    return decodeValue(this.catalog.struct(type), parseJson(text).value) as T;
  }

  private async resources(): Promise<APIResourceDiscovery[]> {
    const { group, version } = this;
    const [discoveryVersion] = this.catalog.discoveryVersions;
    const accept = `application/json;g=apidiscovery.k8s.io;v=${discoveryVersion};as=APIGroupDiscoveryList`;
    const all = discoveryVersion ? await this.backend.get('/apis', { accept }) : undefined;
    if (all?.status === 200 && all.headers['content-type']?.includes('as=APIGroupDiscoveryList')) {
      const { items } = this.decode<APIGroupDiscoveryList>(
        `apidiscovery.${discoveryVersion}.APIGroupDiscoveryList`,
        all.text,
      );
      const versions = items?.find(({ metadata }) => metadata.name === group)?.versions;
      return versions?.find((each) => each.version === version)?.resources ?? [];
    }
    const { status, text } = await this.backend.get(`/apis/${group}/${version}`);
    if (status !== 200) throw new Error(`discovery answered ${status}`);
    return fromResourceList(this.decode<APIResourceList>('meta.v1.APIResourceList', text).resources ?? []);
  }

  private async openApiV2(earlier: RemoteDocuments['openApiV2']): Promise<RemoteDocuments['openApiV2']> {
    const asked = earlier?.etag ? { 'if-none-match': earlier.etag } : {};
    const { status, headers, text } = await this.backend.get('/openapi/v2', asked);
    if (status === 404) return undefined;
    return status !== 200 || text === earlier?.text ? earlier : { etag: headers.etag, text };
  }

  private async openApiV3(): Promise<RemoteDocuments['openApiV3']> {
    const { status, text } = await this.backend.get('/openapi/v3');
    if (status === 404) return undefined;
    const index = parseJson(text).value;
    const hashOf = (path: string): string | undefined => {
      const url = ['paths', path, 'serverRelativeURL'].reduce<Json | undefined>(
        (value, key) => (isObject(value) ? getOwn(value, key) : undefined),
        index,
      );
      return typeof url === 'string' ? (new URLSearchParams(url.split('?')[1]).get('hash') ?? '') : undefined;
    };
    return { version: hashOf(`apis/${this.group}/${this.version}`), group: hashOf(`apis/${this.group}`) };
  }
}

/** The older form lists a subresource as a resource with a slash in its name. */
function fromResourceList(listed: readonly APIResource[]): APIResourceDiscovery[] {
  const resources = new Map<string, APIResourceDiscovery>();
  for (const {
    name,
    group = '',
    version = '',
    kind,
    namespaced,
    verbs,
    singularName,
    shortNames,
    categories,
  } of listed) {
    const [resource = '', ...rest] = name.split('/');
    const responseKind = { group, version, kind };
    const scope = namespaced ? 'Namespaced' : 'Cluster';
    const known = resources.get(resource) ?? {
      resource,
      responseKind: { group: '', version: '', kind: '' },
      scope,
      singularResource: '',
      verbs: null,
    };
    resources.set(resource, known);
    if (rest.length === 0)
      Object.assign(known, { responseKind, verbs, singularResource: singularName, shortNames, categories });
    else known.subresources = [...(known.subresources ?? []), { subresource: rest.join('/'), responseKind, verbs }];
  }
  return [...resources.values()];
}
