// CustomResourceDefinitions and APIServices.
import { condition, deadUrl } from './parts.ts';
import { certificate } from './pem.ts';

const group = 'crd.fields.test';
const anything = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
const names = {
  plural: 'widgets',
  singular: 'widget',
  kind: 'Widget',
  listKind: 'WidgetList',
  shortNames: ['wdg'],
  categories: ['fields'],
};

const widgetSpec = {
  type: 'object',
  description: 'What the widget should be.',
  required: ['size'],
  'x-kubernetes-validations': [
    { rule: 'self.size >= self.replicas', message: 'too small', reason: 'FieldValueForbidden', fieldPath: '.size' },
  ],
  properties: {
    size: { type: 'integer', format: 'int32', minimum: 1, maximum: 100, exclusiveMaximum: true, multipleOf: 1 },
    replicas: { type: 'integer', default: 1 },
    colour: { type: 'string', enum: ['red', 'blue'], default: 'red', title: 'Colour', example: 'blue' },
    code: {
      type: 'string',
      pattern: '^[a-z]+$',
      minLength: 1,
      maxLength: 20,
      nullable: true,
      'x-kubernetes-validations': [{ rule: 'self == oldSelf', messageExpression: '"was " + oldSelf' }],
    },
    port: { 'x-kubernetes-int-or-string': true, anyOf: [{ type: 'integer' }, { type: 'string' }] },
    tags: { type: 'array', items: { type: 'string' }, minItems: 1, maxItems: 5, 'x-kubernetes-list-type': 'set' },
    parts: {
      type: 'array',
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['name'],
      items: { type: 'object', required: ['name'], properties: { name: { type: 'string' } } },
    },
    notes: {
      type: 'object',
      additionalProperties: { type: 'string' },
      maxProperties: 10,
      'x-kubernetes-map-type': 'atomic',
    },
    choice: {
      type: 'object',
      properties: { a: { type: 'boolean' }, b: { type: 'number' } },
      oneOf: [{ required: ['a'] }, { required: ['b'] }],
    },
    embedded: { type: 'object', 'x-kubernetes-embedded-resource': true, 'x-kubernetes-preserve-unknown-fields': true },
  },
};

const widgetVersion = {
  name: 'v1',
  served: true,
  storage: true,
  schema: {
    openAPIV3Schema: {
      type: 'object',
      properties: {
        spec: widgetSpec,
        status: { type: 'object', properties: { replicas: { type: 'integer' }, selector: { type: 'string' } } },
      },
    },
  },
  subresources: {
    status: {},
    scale: {
      specReplicasPath: '.spec.replicas',
      statusReplicasPath: '.status.replicas',
      labelSelectorPath: '.status.selector',
    },
  },
  additionalPrinterColumns: [
    { name: 'Size', type: 'integer', format: 'int32', jsonPath: '.spec.size', description: 'How large', priority: 1 },
  ],
};

// Kept apart and small: kube-apiserver 1.34 panics on selectable fields beside a schema that is not structural.
const selectableVersion = {
  name: 'v1',
  served: true,
  storage: true,
  schema: { openAPIV3Schema: { type: 'object', properties: { colour: { type: 'string' } } } },
  selectableFields: [{ jsonPath: '.colour' }],
};

const definition = (spec, status) => ({
  metadata: { name: `${spec.names.plural}.${group}` },
  spec: { group, scope: 'Namespaced', ...spec },
  status,
});
const apiService = (name, spec) => ({
  metadata: { name: `v1.${name}.fields.test` },
  spec: { group: `${name}.fields.test`, version: 'v1', groupPriorityMinimum: 100, versionPriority: 10, ...spec },
});
const service = { namespace: 'fields', name: 'absent' };

export default [
  {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    awaitCondition: 'Established',
    samples: {
      minimal: definition({
        names: { plural: 'gadgets', kind: 'Gadget' },
        versions: [{ name: 'v1', served: true, storage: true, schema: anything }],
      }),
      rich: definition(
        { names, versions: [widgetVersion] },
        {
          acceptedNames: names,
          storedVersions: ['v1'],
          conditions: [condition('NamesAccepted'), condition('Established')],
        },
      ),
      selectable: definition({ names: { plural: 'paints', kind: 'Paint' }, versions: [selectableVersion] }),
      converted: definition({
        scope: 'Cluster',
        names: { plural: 'gizmos', kind: 'Gizmo' },
        versions: [
          {
            name: 'v1beta1',
            served: true,
            storage: false,
            deprecated: true,
            deprecationWarning: 'use v1',
            schema: anything,
          },
          { name: 'v1', served: true, storage: true, schema: anything },
        ],
        conversion: {
          strategy: 'Webhook',
          webhook: {
            conversionReviewVersions: ['v1'],
            clientConfig: { url: deadUrl('convert'), caBundle: certificate },
          },
        },
      }),
    },
  },
  {
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    awaitCondition: 'Available',
    // An APIService whose backend is missing would spoil discovery, so only the local one is stored.
    samples: {
      minimal: { ...apiService('local'), status: { conditions: [condition('Available')] } },
      verified: {
        dryRunOnly: true,
        ...apiService('verified', { service: { ...service, port: 8443 }, caBundle: certificate }),
      },
      unverified: { dryRunOnly: true, ...apiService('unverified', { service, insecureSkipTLSVerify: true }) },
    },
  },
];
