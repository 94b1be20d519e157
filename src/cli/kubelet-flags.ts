import type { KubeletOptions } from '../server/kubelets.ts';
import { type FlagValues, list, optionalFile, optionalKeyPair, text } from './pflag.ts';

export const KUBELET_FLAGS = {
  'kubelet-client-certificate': text('The certificate that the server shows to kubelets.'),
  'kubelet-client-key': text('The key of --kubelet-client-certificate.'),
  'kubelet-certificate-authority': text("The CAs of kubelets' certificates. Without it they are not checked."),
  'kubelet-preferred-address-types': list(
    "The types of a node's addresses, best first. By default Hostname, InternalDNS, InternalIP, ExternalDNS, ExternalIP.",
  ),
};

export const kubeletsFromFlags = (flags: FlagValues<typeof KUBELET_FLAGS>): KubeletOptions => ({
  addressTypes: flags['kubelet-preferred-address-types'],
  client: optionalKeyPair(flags, 'kubelet-client-certificate', 'kubelet-client-key'),
  ca: optionalFile(flags['kubelet-certificate-authority']),
});
