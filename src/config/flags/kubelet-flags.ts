import type { KubeletOptions } from '../options.ts';
import {
  boolean,
  duration,
  type FlagValues,
  integer,
  list,
  noEffect,
  optionalFile,
  optionalKeyPair,
  text,
} from './pflag.ts';

export const KUBELET_FLAGS = {
  'kubelet-client-certificate': text('The certificate that the server shows to kubelets.'),
  'kubelet-client-key': text('The key of --kubelet-client-certificate.'),
  'kubelet-certificate-authority': text("The CAs of kubelets' certificates. Without it they are not checked."),
  'kubelet-preferred-address-types': list(
    "The types of a node's addresses, best first. By default Hostname, InternalDNS, InternalIP, ExternalDNS, ExternalIP.",
  ),
  'kubelet-port': integer(1, 65535)('The port of a kubelet whose node does not say it.', '10250'),
  'kubelet-timeout': noEffect(duration, 'kube-apiserver does not time its calls to kubelets by it either'),
  'kubelet-read-only-port': noEffect(integer(0, 65535), "a kubelet's read-only port is never dialled"),
  'egress-selector-config-file': text('An EgressSelectorConfiguration: the proxies to nodes, webhooks and etcd.'),
  'max-connection-bytes-per-sec': integer(0, Number.MAX_SAFE_INTEGER)(
    'The most that an exec, an attach, a port-forward or an upgraded proxy carries in each direction. 0 is no limit.',
    '0',
  ),
  'enable-aggregator-routing': boolean(
    'Dial webhooks and APIServices at a ready endpoint of their Service, not at its cluster IP.',
    'false',
  ),
};

export const kubeletsFromFlags = (flags: FlagValues<typeof KUBELET_FLAGS>): KubeletOptions => ({
  addressTypes: flags['kubelet-preferred-address-types'],
  defaultPort: flags['kubelet-port'],
  maxBytesPerSecond: flags['max-connection-bytes-per-sec'],
  client: optionalKeyPair(flags, 'kubelet-client-certificate', 'kubelet-client-key'),
  ca: optionalFile(flags['kubelet-certificate-authority']),
});
