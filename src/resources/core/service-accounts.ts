import type { ServiceAccount } from '#catalog/types/core.v1.ts';
import { ageColumn, countColumn, nameColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { tokenRequest } from './token-request.ts';

const MOUNTABLE_SECRETS = 'kubernetes.io/enforce-mountable-secrets';

const enforces = (account: ServiceAccount | undefined): boolean =>
  account?.metadata.annotations?.[MOUNTABLE_SECRETS] !== undefined;

export const serviceAccounts: ResourceDefinition = defineResource<ServiceAccount>('v1', 'serviceaccounts', {
  recheckMetadata: 'both',
  prepare(account) {
    account.secrets = account.secrets?.map(({ name }) => ({ name }));
  },
  warnings: (account, old) =>
    enforces(account) && !enforces(old)
      ? [
          `metadata.annotations[${MOUNTABLE_SECRETS}]: deprecated in v1.32+; prefer separate namespaces to isolate access to mounted secrets`,
        ]
      : [],
  subresources: { token: tokenRequest },
  deletion: { returnsObject: true },
  columns: [nameColumn, ageColumn],
  without: {
    SecretsColumnRemoved: {
      columns: [nameColumn, countColumn('Secrets', ({ secrets }) => secrets?.length, 'string'), ageColumn],
    },
  },
});
