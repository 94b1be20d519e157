import type { OutgoingHttpHeaders } from 'node:http';
import type { APIService } from '#catalog/types/apiregistration.v1.ts';
import type { Destination, KeyPair } from '../contracts/destination.ts';
import type { ServiceResolver } from '../contracts/service-resolver.ts';
import type { User } from '../contracts/user.ts';
import type { Answer, Outbound } from '../net/outbound.ts';

const TIMEOUT_MS = 5000;
const AGGREGATOR: User = { name: 'system:kube-aggregator', groups: ['system:masters'] };

export interface Dialer {
  readonly outbound: Outbound;
  readonly services: ServiceResolver;
  /** The front proxy's certificate, for which backends believe the identity headers. It is renewed in place. */
  identity: KeyPair | undefined;
}

/** Node writes a header's characters one to a byte. */
const headerBytes = (text: string): string => Buffer.from(text).toString('latin1');

export function identityHeaders({ name, uid, groups, extra = {} }: User): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = {
    'x-remote-user': headerBytes(name),
    'x-remote-group': groups.map(headerBytes),
  };
  if (uid) headers['x-remote-uid'] = headerBytes(uid);
  for (const [key, values] of Object.entries(extra)) {
    const escaped = encodeURIComponent(key).replace(/[()]/g, (sign) => (sign === '(' ? '%28' : '%29'));
    headers[`x-remote-extra-${escaped}`] = values.map(headerBytes);
  }
  return headers;
}

/** The server behind an APIService. */
export class Backend {
  constructor(
    private readonly spec: APIService['spec'],
    private readonly dialer: Dialer,
  ) {}

  get isLocal(): boolean {
    const { namespace = '', name = '' } = this.spec.service ?? {};
    return this.dialer.services.isLocal?.(namespace, name) ?? false;
  }

  /** Throws if its Service leads nowhere. */
  destination(): Destination {
    const { service: { namespace = '', name = '', port = 443 } = {}, caBundle, insecureSkipTLSVerify } = this.spec;
    const tls = {
      ...this.dialer.identity,
      serverName: `${name}.${namespace}.svc`,
      authorities: caBundle && Buffer.from(caBundle, 'base64').toString(),
      trustsAnyone: insecureSkipTLSVerify,
    };
    return { ...this.dialer.services.resolve(namespace, name, port), tls };
  }

  /** Asks as the aggregator itself. */
  async get(path: string, headers: OutgoingHttpHeaders = {}, destination = this.destination()): Promise<Answer> {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const call = { path, headers: { accept: 'application/json', ...headers, ...identityHeaders(AGGREGATOR) }, signal };
    try {
      return await this.dialer.outbound.fetch(destination, call);
    } catch (error) {
      throw signal.aborted ? new Error('context deadline exceeded') : error;
    }
  }
}
