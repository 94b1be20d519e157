import type { CertificateSigningRequest as Request } from '#catalog/types/certificates.v1.ts';
import { now } from '../../machinery/time.ts';
import { ageColumn, humanDuration, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition, type Rules } from '../../registry/definition.ts';
import { checkSigningRequest, conditionsOfType, DECISIONS } from './signing-request-validation.ts';

const writing = (part: 'nothing' | 'certificate' | 'decision'): Rules<Request> => ({
  recheckMetadata: 'both',
  validate: (request, check, old, { env }) => checkSigningRequest(request, check, old, part, env.features),
});

export const signingRequests: ResourceDefinition = defineResource<Request>(
  'certificates.k8s.io/v1',
  'certificatesigningrequests',
  {
    ...writing('nothing'),
    name: () => [],
    ignored: [['spec'], ['status']],
    prepare(request, old, { user: { name, uid, groups, extra = {} } }) {
      const extras = Object.entries(extra).map(([key, values]) => [key, [...values]]);
      request.spec = old?.spec ?? {
        ...request.spec,
        username: name || undefined,
        uid: uid || undefined,
        groups: groups.length > 0 ? [...groups] : undefined,
        extra: extras.length > 0 ? Object.fromEntries(extras) : undefined,
      };
    },
    subresources: {
      status: {
        ...writing('certificate'),
        ignored: [['spec'], ['status', 'conditions']],
        prepare(request, old) {
          keepDecisions(request, old);
          stampConditions(request, old);
        },
      },
      approval: {
        ...writing('decision'),
        ignored: [['spec'], ['status', 'certificate']],
        prepare(request, old) {
          request.spec = old.spec;
          request.status.certificate = old.status.certificate;
          stampConditions(request, old);
        },
      },
    },
    fields: { 'spec.signerName': ({ spec }) => spec.signerName },
    columns: [
      nameColumn,
      ageColumn,
      textColumn('SignerName', ({ spec }) => spec.signerName || '<none>'),
      textColumn('Requestor', ({ spec }) => spec.username),
      textColumn('RequestedDuration', ({ spec: { expirationSeconds } }) =>
        expirationSeconds === undefined ? '<none>' : humanDuration(expirationSeconds * 1000),
      ),
      textColumn('Condition', summarize),
    ],
  },
);

/** A signer's edits to a decision are dropped. If it adds or removes one, validation refuses the write. */
function keepDecisions(request: Request, old: Request): void {
  for (const type of DECISIONS) {
    const kept = conditionsOfType(old, type);
    if (kept.length !== conditionsOfType(request, type).length) continue;
    let next = 0;
    request.status.conditions = request.status.conditions?.map((condition) =>
      condition.type === type ? { ...(kept[next++] ?? condition) } : condition,
    );
  }
}

function stampConditions(request: Request, old: Request): void {
  const since = new Map(old.status.conditions?.map((each) => [`${each.status} ${each.type}`, each.lastTransitionTime]));
  const time = now();
  for (const condition of request.status.conditions ?? []) {
    condition.lastUpdateTime ??= time;
    condition.lastTransitionTime ??= since.get(`${condition.status} ${condition.type}`) ?? time;
  }
}

function summarize(request: Request): string {
  const has = (type: string): boolean => conditionsOfType(request, type).length > 0;
  const decision = ['Denied', 'Approved'].find(has) ?? 'Pending';
  return `${decision}${has('Failed') ? ',Failed' : ''}${request.status.certificate ? ',Issued' : ''}`;
}
