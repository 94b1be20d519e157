// Services and their endpoints. Fixed addresses and node ports come from the low end of each range,
// which the allocators hand out last.
import { condition, labels, podReference } from './parts.ts';

const ports = [
  { name: 'http', port: 80, targetPort: 'http', protocol: 'TCP', appProtocol: 'kubernetes.io/h2c' },
  { name: 'dns', port: 53, targetPort: 5353, protocol: 'UDP' },
];

const services = {
  minimal: { spec: { ports: [{ port: 80 }] } },
  'cluster-ip': {
    spec: {
      type: 'ClusterIP',
      selector: labels,
      ports,
      clusterIP: '127.96.0.40',
      clusterIPs: ['127.96.0.40'],
      ipFamilies: ['IPv4'],
      ipFamilyPolicy: 'SingleStack',
      externalIPs: ['192.0.2.20'],
      internalTrafficPolicy: 'Local',
      trafficDistribution: 'PreferClose',
      sessionAffinity: 'ClientIP',
      sessionAffinityConfig: { clientIP: { timeoutSeconds: 600 } },
    },
  },
  headless: {
    spec: {
      clusterIP: 'None',
      selector: labels,
      ports,
      publishNotReadyAddresses: true,
      ipFamilyPolicy: 'PreferDualStack',
    },
  },
  'headless-bare': { spec: { clusterIP: 'None' } },
  'node-port': {
    spec: {
      type: 'NodePort',
      selector: labels,
      externalTrafficPolicy: 'Local',
      ports: [{ ...ports[0], nodePort: 30020 }, ports[1]],
    },
  },
  'load-balancer': {
    spec: {
      type: 'LoadBalancer',
      selector: labels,
      ports,
      externalTrafficPolicy: 'Local',
      loadBalancerIP: '192.0.2.30',
      loadBalancerSourceRanges: ['198.51.100.0/24'],
    },
    status: {
      loadBalancer: {
        ingress: [
          { ip: '192.0.2.30', ipMode: 'Proxy', ports: [{ port: 80, protocol: 'TCP', error: 'fields.test/Busy' }] },
          { hostname: 'lb.fields.test' },
        ],
      },
      conditions: [condition('Ready', { observedGeneration: 1 })],
    },
  },
  'load-balancer-class': {
    spec: {
      type: 'LoadBalancer',
      ports: [{ port: 443 }],
      loadBalancerClass: 'fields.test/balancer',
      allocateLoadBalancerNodePorts: false,
      externalTrafficPolicy: 'Local',
      healthCheckNodePort: 30040,
    },
    status: { loadBalancer: { ingress: [{ ip: '192.0.2.31' }] } },
  },
  'external-name': { spec: { type: 'ExternalName', externalName: 'db.fields.test' } },
};

const endpointPort = { name: 'http', port: 8080, protocol: 'TCP', appProtocol: 'http' };
const placement = { hostname: 'web-0', nodeName: 'node-1', targetRef: podReference };

export default [
  { apiVersion: 'v1', kind: 'Service', weight: 2.2, samples: services },
  {
    apiVersion: 'v1',
    kind: 'Endpoints',
    samples: {
      minimal: {},
      rich: {
        subsets: [
          {
            addresses: [{ ip: '198.51.100.7', ...placement }, { ip: '198.51.100.5' }],
            notReadyAddresses: [{ ip: '198.51.100.8' }],
            ports: [endpointPort, { name: 'dns', port: 53 }],
          },
        ],
      },
    },
  },
  {
    apiVersion: 'discovery.k8s.io/v1',
    kind: 'EndpointSlice',
    samples: {
      minimal: { addressType: 'IPv4' },
      ipv4: {
        addressType: 'IPv4',
        ports: [endpointPort, { port: 53 }],
        endpoints: [
          {
            addresses: ['198.51.100.7'],
            ...placement,
            zone: 'east',
            conditions: { ready: true, serving: true, terminating: false },
            hints: { forZones: [{ name: 'east' }], forNodes: [{ name: 'node-1' }] },
            deprecatedTopology: { rack: 'one' },
          },
        ],
      },
      ipv6: { addressType: 'IPv6', endpoints: [{ addresses: ['2001:db8:1::7'] }] },
      fqdn: { addressType: 'FQDN', endpoints: [{ addresses: ['db.fields.test'] }] },
    },
  },
];
