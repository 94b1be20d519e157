// Pods with fields whose gates some releases have closed. Those are dropped, unless `--flags` opens the gates.
import { container, simpleSelector } from './parts.ts';

const onExit = (operator, ...values) => ({ action: 'Restart', exitCodes: { operator, values } });
const state = (name, more) => ({ name, image: 'app:1.0', imageID: 'app@1', ready: false, restartCount: 0, ...more });
const gpu = { 'fields.test/gpu': '1' };

export default {
  restarts: {
    needs: 'ContainerRestartRules',
    spec: {
      os: { name: 'linux' },
      restartPolicy: 'Never',
      hostnameOverride: 'web.fields.test',
      initContainers: [container('setup', { restartPolicy: 'Never', restartPolicyRules: [onExit('NotIn', 0)] })],
      containers: [
        container('main', {
          restartPolicy: 'OnFailure',
          restartPolicyRules: [onExit('In', 42, 43)],
          lifecycle: { stopSignal: 'SIGUSR1' },
        }),
      ],
    },
  },
  'env-file': {
    needs: 'EnvFiles',
    spec: {
      volumes: [{ name: 'settings', emptyDir: {} }],
      containers: [
        container('main', {
          env: [{ name: 'MODE', valueFrom: { fileKeyRef: { volumeName: 'settings', path: 'app.env', key: 'MODE' } } }],
        }),
      ],
    },
  },
  files: {
    spec: {
      volumes: [
        { name: 'model', image: { reference: 'model:1.0' } },
        {
          name: 'roots',
          projected: {
            sources: [
              { clusterTrustBundle: { name: 'fields.test:web:one', path: 'one.pem', optional: true } },
              { clusterTrustBundle: { signerName: 'fields.test/web', labelSelector: simpleSelector, path: 'all.pem' } },
            ],
          },
        },
      ],
      containers: [
        container('main', {
          volumeMounts: [{ name: 'model', mountPath: '/model' }],
        }),
      ],
    },
  },
  devices: {
    spec: { nodeName: 'node-1', containers: [container('main', { resources: { limits: gpu } })] },
    status: {
      containerStatuses: [
        state('main', {
          stopSignal: 'SIGTERM',
          allocatedResourcesStatus: [
            { name: 'fields.test/gpu', resources: [{ resourceID: 'gpu-0', health: 'Healthy' }] },
          ],
        }),
      ],
      extendedResourceClaimStatus: {
        resourceClaimName: 'web-extended',
        requestMappings: [{ containerName: 'main', resourceName: 'fields.test/gpu', requestName: 'request-0' }],
      },
    },
  },
};
