import { isIP } from 'node:net';
import { boolean, flagType, integer, repeated, text } from '../config/flags/pflag.ts';
import { RELEASE_FLAG } from '../config/flags/release-flag.ts';
import { SERVER_FLAGS } from '../config/flags/server-flags.ts';
import { checkRoute } from '../local/local-services.ts';
import { dnsSubdomain } from '../machinery/validation/formats.ts';
import type { Identity } from '../testing/api.ts';
import { userNameOf } from '../testing/identity.ts';
import { CLUSTER_FLAGS } from './cluster-flags.ts';

/** One item for each use of the flag. */
const each = <T>(type: string, parse: (value: string) => T) =>
  flagType<T[]>(type, (value, earlier = []) => [...earlier, parse(value)]);

const hostNames = each('name', (name) => {
  if (!isIP(name) && dnsSubdomain(name.replace(/^\*\./, '')).length > 0)
    throw new Error('it must be a DNS name in lower case, or an IP address');
  return name;
});

const routes = each('route', (value) => {
  const [service = '', port] = value.split(/=(.*)/s);
  checkRoute(service, Number(port));
  return { service, port: Number(port) };
});

function checked(identity: Identity): Identity {
  userNameOf(identity);
  return identity;
}

const users = each('user', (value) => {
  const [user = '', groups] = value.split(/=(.*)/s);
  return checked({ user, groups: groups?.split(',').filter(Boolean) });
});

export const UP_FLAGS = {
  dir: text('The folder for the data, the keys and the kubeconfig.', '.keelson'),
  port: integer(
    0,
    65535,
  )("The port on 127.0.0.1; 0 is any. By default the folder's last one or 6443, or any if that is taken."),
  'in-memory': boolean(
    'Keep the objects, and any new keys, in memory. Only what clients need is written to the folder.',
  ),
  apply: repeated(
    'A manifest, a folder of them, a kustomization, or - for standard input, to apply before the server is ready. It can be repeated.',
  ),
  namespace: text(
    'The namespace of manifests that name none, and of the kubeconfig. It is made if need be.',
    'default',
  ),
  service: routes('Send the calls for a Service to a port of 127.0.0.1, as NAMESPACE/NAME=PORT. It can be repeated.'),
  ...CLUSTER_FLAGS,
  'tls-san': hostNames('A further DNS name or IP address for the serving certificate. It can be repeated.'),
  user: users('Write a kubeconfig for a user too, as NAME or NAME=GROUP,GROUP. It can be repeated.'),
  'service-account': each('account', (serviceAccount) => checked({ serviceAccount }))(
    'Write a kubeconfig for a ServiceAccount too, as NAMESPACE/NAME. It can be repeated.',
  ),
  housekeeping: boolean(SERVER_FLAGS.housekeeping.help, 'true'),
  ...RELEASE_FLAG,
};
