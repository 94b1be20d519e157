// Services that are really a program on this machine, so that the manifests that a project ships work unedited.
import type { Authority } from '../config/pki.ts';
import type { KeyPair } from '../contracts/destination.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { quote } from '../machinery/errors/status-error.ts';
import { deepCopy } from '../machinery/json/value.ts';
import type { KubeObject } from '../machinery/object.ts';
import { dnsLabel } from '../machinery/validation/formats.ts';
import { WorkQueue } from '../registry/work-queue.ts';
import type { Built } from '../server/server.ts';
import { caBundleProblem } from '../webhooks/client-config.ts';
import { LOCAL_NAMES } from './local-cluster.ts';
import type { Manifest } from './manifests/manifest.ts';

interface Reference {
  service?: { namespace?: string; name?: string };
  caBundle?: string;
  insecureSkipTLSVerify?: boolean;
}

type Caller = KubeObject & {
  webhooks?: { clientConfig?: Reference }[];
  spec?: Reference & { conversion?: { webhook?: { clientConfig?: Reference } } };
};

/** The kinds that have the server call a Service. */
const CALLERS = [
  ['MutatingWebhookConfiguration', 'admissionregistration.k8s.io/v1'],
  ['ValidatingWebhookConfiguration', 'admissionregistration.k8s.io/v1'],
  ['CustomResourceDefinition', 'apiextensions.k8s.io/v1'],
  ['APIService', 'apiregistration.k8s.io/v1'],
] as const;

/** Throws a StartError unless it is written `namespace/name`. */
export function splitService(service: string): [namespace: string, name: string] {
  const [namespace = '', name = '', ...rest] = String(service).split('/');
  if (rest.length > 0 || [namespace, name].some((each) => dnsLabel(each).length > 0))
    throw new StartError(`a Service is written namespace/name, and not ${quote(String(service))}`);
  return [namespace, name];
}

export function checkRoute(service: string, port: number): void {
  splitService(service);
  if (!Number.isInteger(port) || port < 1 || port > 65535)
    throw new StartError(`the Service ${service} needs a port from 1 to 65535`);
}

export function servingPairFor(service: string, ca: Authority): Promise<KeyPair> {
  const [namespace, name] = splitService(service);
  return ca.serving(name, [`${name}.${namespace}.svc`, `${name}.${namespace}.svc.cluster.local`, ...LOCAL_NAMES]);
}

export class LocalServices {
  private queues: { queue: WorkQueue; keys(): string[] }[] | undefined;

  constructor(
    private readonly server: Built,
    /** In PEM. */
    private readonly ca: string,
  ) {}

  get isEmpty(): boolean {
    return this.server.core.localServices.size === 0;
  }

  /** Resolves once what is stored has its CA bundles. What is stored later gets them a moment after. */
  async route(service: string, port: number): Promise<void> {
    checkRoute(service, port);
    this.server.core.localServices.set(service, port);
    this.queues ??= CALLERS.map(([kind, apiVersion]) => this.keepFilled(apiVersion, `${kind.toLowerCase()}s`));
    for (const { queue, keys } of this.queues) {
      for (const key of keys()) queue.add(key);
      await queue.settled();
    }
  }

  /** So that it is never stored without its CA bundles. */
  filled(manifest: Manifest): Manifest {
    if (!CALLERS.some(([kind, apiVersion]) => kind === manifest.kind && apiVersion === manifest.apiVersion))
      return manifest;
    const object = deepCopy(manifest.object);
    this.fill(object as unknown as Caller);
    return { ...manifest, object };
  }

  /** A bundle that holds a certificate is its owner's, and stays. */
  private unfilled({ webhooks, spec }: Caller): Reference[] {
    const references = [
      ...(Array.isArray(webhooks) ? webhooks : []).map((each) => each?.clientConfig),
      spec?.conversion?.webhook?.clientConfig,
      spec,
    ];
    return references.filter((each): each is Reference => {
      const { service, caBundle, insecureSkipTLSVerify } = each ?? {};
      const isLocal = this.server.core.localServices.has(`${service?.namespace}/${service?.name}`);
      return isLocal && !insecureSkipTLSVerify && (!caBundle || caBundleProblem(String(caBundle)) !== undefined);
    });
  }

  private fill(object: Caller): void {
    for (const reference of this.unfilled(object)) reference.caBundle = btoa(this.ca);
  }

  private keepFilled(apiVersion: string, resource: string): { queue: WorkQueue; keys(): string[] } {
    const { views, client } = this.server.core.env;
    const view = views.of<Caller>(apiVersion, resource);
    const queue = new WorkQueue('fill in a CA bundle', this.server.context, async (name) => {
      const object = view.get(name);
      if (object && this.unfilled(object).length > 0)
        await client.edit<Caller>(apiVersion, resource, { name }, (copy) => this.fill(copy));
    });
    view.followKeys((name) => queue.add(name));
    return { queue, keys: () => view.keys() };
  }
}
