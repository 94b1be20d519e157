// --egress-selector-config-file. Import this on demand: it loads YAML.
import type { Tls } from '../../contracts/destination.ts';
import type { Dial, EgressSelections } from '../../net/egress/dial.ts';
import { httpConnect } from '../../net/egress/http-connect.ts';
import { konnectivity } from '../../net/egress/konnectivity.ts';
import { destinationOf } from '../../net/redirects.ts';
import { socketAddress } from '../../net/socket-address.ts';
import { readCertificates, readKeyPair } from '../credentials.ts';
import { readYamlSource, type Source } from '../read-source.ts';
import type { Reloader } from '../reloader.ts';
import { Fields } from './fields.ts';

const NETWORKS = ['cluster', 'controlplane', 'etcd'] as const;

export const readEgressSelections = (source: Source, reloader: Reloader): EgressSelections =>
  readYamlSource(source, 'the egress selector configuration', (text) => {
    const root = Fields.ofYaml(text).only('apiVersion', 'kind', 'egressSelections');
    root.oneOf('apiVersion', ['apiserver.k8s.io/v1beta1', 'apiserver.k8s.io/v1alpha1']);
    root.oneOf('kind', ['EgressSelectorConfiguration']);
    const selections: EgressSelections = {};
    for (const entry of root.children('egressSelections')) {
      const given = entry.only('name', 'connection').required('name');
      const name =
        NETWORKS.find((each) => each === (given === 'master' ? 'controlplane' : given.toLowerCase())) ??
        entry.fail('name', `must be one of ${NETWORKS.join(', ')}`);
      if (selections[name]) entry.fail('name', 'repeats an earlier one');
      selections[name] = { dial: dialIn(entry.child('connection'), reloader) };
    }
    return selections;
  });

function dialIn(connection: Fields, reloader: Reloader): Dial | undefined {
  const protocol = connection
    .only('proxyProtocol', 'transport')
    .oneOf('proxyProtocol', ['Direct', 'HTTPConnect', 'GRPC']);
  if (protocol === 'Direct')
    return connection.has('transport') ? connection.fail('transport', 'must be absent for Direct') : undefined;
  const transport = connection.child('transport').only('tcp', 'uds');
  const socketPath = (): string => socketAddress(transport.child('uds').only('udsName').required('udsName'));
  if (protocol === 'GRPC') return konnectivity(socketPath());
  if (transport.has('tcp') === transport.has('uds')) connection.fail('transport', 'must have one of tcp and uds');
  return transport.has('uds') ? httpConnect({ socketPath: socketPath() }) : overTcp(transport.child('tcp'), reloader);
}

function overTcp(tcp: Fields, reloader: Reloader): Dial {
  if (!/^https?:\/\//.test(tcp.only('url', 'tlsConfig').required('url')))
    tcp.fail('url', 'must be an https or http URL');
  const url = tcp.parsed('url', (text) => new URL(text));
  let tls: Tls | undefined;
  if (url.protocol === 'https:') {
    const files = tcp.child('tlsConfig').only('caBundle', 'clientCert', 'clientKey');
    const [certificate, key] = [{ path: files.required('clientCert') }, { path: files.required('clientKey') }];
    const ca = files.text('caBundle') ? { path: files.text('caBundle') } : undefined;
    reloader.keep("the egress proxy's certificates", [certificate, key, ca], () => {
      const authorities = ca && readCertificates(ca, "the egress proxy's CA");
      tls = { ...readKeyPair({ certificate, key }, 'egress client'), authorities };
    });
  } else if (tcp.has('tlsConfig')) tcp.fail('tlsConfig', 'must be absent for an http URL');
  return httpConnect({ destination: () => destinationOf(url, tls) });
}
