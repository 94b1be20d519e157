import type { KubeletAccess } from '../contracts/environment.ts';
import { readCertificates, readKeyPair } from './credentials.ts';
import type { KubeletOptions } from './options.ts';
import type { Reloader } from './reloader.ts';

export function kubeletAccess(reloader: Reloader, options: KubeletOptions = {}): KubeletAccess {
  const { client, ca, defaultPort = 10250, maxBytesPerSecond = 0 } = options;
  const { addressTypes = ['Hostname', 'InternalDNS', 'InternalIP', 'ExternalDNS', 'ExternalIP'] } = options;
  // As with kube-apiserver, a kubelet's certificate is checked only if a CA is named for it.
  const access = { addressTypes, defaultPort, maxBytesPerSecond, tls: { trustsAnyone: !ca } as KubeletAccess['tls'] };
  if (client)
    reloader.keep('the kubelet client certificate', [client.certificate, client.key], () => {
      access.tls = { ...access.tls, ...readKeyPair(client, 'kubelet client') };
    });
  if (ca)
    reloader.keep("the kubelets' CA", [ca], () => {
      access.tls = { ...access.tls, authorities: readCertificates(ca, "the kubelets' CA") };
    });
  return access;
}
