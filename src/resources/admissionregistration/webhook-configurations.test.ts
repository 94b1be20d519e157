import { expect, test } from 'vitest';
import { Check } from '../../machinery/validation/check.ts';
import { OwnContext } from '../../registry/own-context.ts';
import { validatingWebhookConfigurations } from './webhook-configurations.ts';

const hook = (change = {}) => ({
  name: 'hook.example.com',
  clientConfig: { url: 'https://127.0.0.1:1' },
  failurePolicy: 'Fail',
  matchPolicy: 'Exact',
  timeoutSeconds: 10,
  sideEffects: 'None',
  admissionReviewVersions: ['v1'],
  ...change,
});

async function update(webhooks, stored) {
  const check = Check.root();
  await validatingWebhookConfigurations.definition.validate(
    { metadata: {}, webhooks },
    check,
    { webhooks: stored },
    { context: new OwnContext() },
  );
  check.throwIfFailed('', '', '');
}

test.each([
  ['sideEffects', [hook({ sideEffects: 'Unknown' })]],
  ['admissionReviewVersions', [hook({ admissionReviewVersions: ['v0'] })]],
  ['name', [hook(), hook()]],
  ['objectSelector', [hook({ objectSelector: { matchExpressions: [{ key: 'a', operator: 'In', values: ['-'] }] } })]],
])('an update may keep a bad %s that is stored, and may not bring one in', async (field, webhooks) => {
  await update(webhooks, webhooks);
  await expect(update(webhooks, [hook()])).rejects.toThrow(field);
});
