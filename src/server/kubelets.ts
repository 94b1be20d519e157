import type { Environment } from '../contracts/environment.ts';
import { readCertificates, readKeyPair } from './credentials.ts';
import type { Source } from './options.ts';

export interface KubeletOptions {
  /** The types of a node's addresses, best first. */
  readonly addressTypes?: readonly string[];
  readonly client?: { readonly certificate: Source; readonly key: Source };
  readonly ca?: Source;
}

/** As with kube-apiserver, a kubelet's certificate is checked only if a CA is named for it. */
export function kubeletAccess({ addressTypes, client, ca }: KubeletOptions = {}): Environment['kubelets'] {
  return {
    addressTypes: addressTypes ?? ['Hostname', 'InternalDNS', 'InternalIP', 'ExternalDNS', 'ExternalIP'],
    tls: {
      ...(client && readKeyPair(client, 'kubelet client')),
      authorities: ca && readCertificates(ca, "the kubelets' CA"),
      trustsAnyone: !ca,
    },
  };
}
