// An admission webhook, which keeps Databases from taking over the database server's own accounts.
import { createServer, type Server } from 'node:https';
import { json } from 'node:stream/consumers';
import type { V1ValidatingWebhookConfiguration } from '@kubernetes/client-node';
import { DATABASES, type Database } from './database.ts';

const RESERVED_USERS = ['root', 'postgres'];

interface Review {
  request: { uid: string; object: Database };
}

function answerTo({ request: { uid, object } }: Review) {
  const allowed = !RESERVED_USERS.includes(object.spec.user);
  const status = allowed ? undefined : { message: `the user ${object.spec.user} is reserved` };
  return { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response: { uid, allowed, status } };
}

export const createWebhook = ({ cert, key }: { cert: string; key: string }): Server =>
  createServer({ cert, key }, async (request, response) => {
    try {
      const answer = answerTo((await json(request)) as Review);
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
    } catch {
      response.writeHead(400).end();
    }
  });

export const webhookConfiguration = (url: string, caBundle: string): V1ValidatingWebhookConfiguration => ({
  metadata: { name: 'databases' },
  webhooks: [
    {
      name: 'users.shop.example.com',
      clientConfig: { url, caBundle },
      rules: [
        {
          apiGroups: [DATABASES.group],
          apiVersions: [DATABASES.version],
          resources: [DATABASES.plural],
          operations: ['CREATE', 'UPDATE'],
        },
      ],
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
    },
  ],
});
