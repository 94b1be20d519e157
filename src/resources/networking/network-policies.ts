import type {
  IPBlock,
  NetworkPolicy,
  NetworkPolicyPeer,
  NetworkPolicyPort,
  NetworkPolicySpec,
} from '#catalog/types/networking.v1.ts';
import { contains, parseCidr } from '../../machinery/ip.ts';
import { formatSelector } from '../../machinery/selectors/labels.ts';
import type { Check } from '../../machinery/validation/check.ts';
import type { Format } from '../../machinery/validation/formats.ts';
import { portName } from '../../machinery/validation/formats.ts';
import { cidrWarnings } from '../../machinery/validation/ip.ts';
import { checkLabelSelector, hasInvalidLabelValue, type SelectorLeniency } from '../../machinery/validation/labels.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { cidrFormat } from './address-formats.ts';
import { checkPortNumber, NETWORKING_VERSION } from './checks.ts';

interface Rule {
  path: string;
  ports?: NetworkPolicyPort[];
  peersField: string;
  peers?: NetworkPolicyPeer[];
}

const rulesOf = ({ ingress = [], egress = [] }: NetworkPolicySpec): Rule[] => [
  ...ingress.map(({ ports, from }, i) => ({ path: `spec.ingress[${i}]`, ports, peersField: 'from', peers: from })),
  ...egress.map(({ ports, to }, i) => ({ path: `spec.egress[${i}]`, ports, peersField: 'to', peers: to })),
];

function checkPort({ protocol, port, endPort }: NetworkPolicyPort, check: Check): void {
  check.at('protocol').oneOf(protocol, ['TCP', 'UDP', 'SCTP']);
  if (typeof port === 'number') checkPortNumber(port, check.at('port'));
  else if (port !== undefined) check.at('port').matches(port, portName);
  if (endPort === undefined) return;
  const atEnd = check.at('endPort');
  if (typeof port === 'number') {
    atEnd.holds(endPort >= port, port, 'must be greater than or equal to `port`');
    checkPortNumber(endPort, atEnd);
  } else {
    atEnd.invalid(
      endPort,
      `may not be specified when \`port\` is ${port === undefined ? 'not specified' : 'non-numeric'}`,
    );
  }
}

function checkBlock({ cidr, except }: IPBlock, check: Check, format: Format): void {
  if (check.at('cidr').present(cidr)) check.at('cidr').matches(cidr, format);
  const block = parseCidr(cidr);
  if (!block) return;
  check.at('except').each(except, (text, at) => {
    const hole = parseCidr(text);
    at.matches(text, format);
    if (hole && !(contains(block, hole.network) && hole.prefixLength > block.prefixLength)) {
      at.invalid(text, 'must be a strict subset of `cidr`');
    }
  });
}

function checkPeer(peer: NetworkPolicyPeer, check: Check, allow: SelectorLeniency, cidr: Format): void {
  const { podSelector, namespaceSelector, ipBlock } = peer;
  checkLabelSelector(podSelector, check.at('podSelector'), allow);
  checkLabelSelector(namespaceSelector, check.at('namespaceSelector'), allow);
  if (ipBlock) checkBlock(ipBlock, check.at('ipBlock'), cidr);
  const selector = podSelector ?? namespaceSelector;
  if (selector && ipBlock) check.forbidden('may not specify both ipBlock and another peer');
  check.present(selector ?? ipBlock, 'must specify a peer');
}

const blockWarnings = (path: string, { cidr, except = [] }: IPBlock): string[] => [
  ...cidrWarnings(`${path}.cidr`, cidr),
  ...except.flatMap((text, index) => cidrWarnings(`${path}.except[${index}]`, text)),
];

export const networkPolicies: ResourceDefinition = defineResource<NetworkPolicy>(
  NETWORKING_VERSION,
  'networkpolicies',
  {
    repeatsCreateChecks: true,
    defaults({ spec }) {
      for (const { ports = [] } of rulesOf(spec)) for (const port of ports) port.protocol ??= 'TCP';
      spec.policyTypes ??= spec.egress ? ['Ingress', 'Egress'] : ['Ingress'];
    },
    generation: ({ spec }) => spec,
    validate({ spec }, check, old, { env }) {
      const blocks = old && rulesOf(old.spec).flatMap(({ peers = [] }) => peers.map(({ ipBlock }) => ipBlock));
      const cidr = cidrFormat(
        env.features,
        blocks?.flatMap((block) => [block?.cidr, ...(block?.except ?? [])]),
      );
      const allow = { anyValue: hasInvalidLabelValue(old?.spec.podSelector) };
      checkLabelSelector(spec.podSelector, check.at('spec.podSelector'), allow);
      for (const { path, ports, peersField, peers } of rulesOf(spec)) {
        check.at(`${path}.ports`).each(ports, checkPort);
        check.at(`${path}.${peersField}`).each(peers, (peer, at) => checkPeer(peer, at, allow, cidr));
      }
      const { policyTypes = [] } = spec;
      const atTypes = check.at('spec.policyTypes');
      if (policyTypes.length > 2) atTypes.invalid(policyTypes, 'may not specify more than two policyTypes');
      else atTypes.each(policyTypes, (type, at) => at.oneOf(type, ['Ingress', 'Egress']));
    },
    warnings: ({ spec }) =>
      rulesOf(spec).flatMap(({ path, peersField, peers = [] }) =>
        peers.flatMap(({ ipBlock }, i) =>
          ipBlock ? blockWarnings(`${path}.${peersField}[${i}].ipBlock`, ipBlock) : [],
        ),
      ),
    columns: [
      nameColumn,
      textColumn('Pod-Selector', ({ spec }) => formatSelector(spec.podSelector) || '<none>'),
      ageColumn,
    ],
  },
);
