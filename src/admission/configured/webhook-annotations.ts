// What calls to webhooks leave in a request's audit event.
import type { AdmissionRequest } from '../../contracts/admission.ts';
import { stringifyStruct } from '../../machinery/json/stringify.ts';
import type { Json } from '../../machinery/json/value.ts';
import { qualifiedName } from '../../machinery/validation/formats.ts';
import type { Webhook } from './webhook.ts';

/** Which call of a request this is: `round_0_index_2`. */
export const turnOf = (round: number, index: number): string => `round_${round}_index_${index}`;

/** Each with how its failure is told from others. */
const OUTDATED_CERTIFICATES = [
  {
    id: 'missing-san',
    symptom: 'x509: certificate relies on legacy Common Name field',
    reason: 'relies on a legacy Common Name field instead of the SAN extension for subject validation',
  },
  {
    id: 'insecure-sha1',
    symptom: /insecure algorithm (?:SHA1-RSA|ECDSA-SHA1)/,
    reason: 'uses an insecure SHA-1 signature',
  },
];

/** A webhook can only write under its own name. */
export function annotateForWebhook(
  { annotate }: AdmissionRequest,
  name: string,
  annotations: Readonly<Record<string, string>> = {},
): void {
  if (!annotate) return;
  for (const [key, value] of Object.entries(annotations))
    if (qualifiedName(`${name}/${key}`).length === 0) annotate(`${name}/${key}`, value);
}

export function annotateOutdatedCertificate({ annotate }: AdmissionRequest, hook: Webhook, failure: string): void {
  const found = annotate && OUTDATED_CERTIFICATES.find(({ symptom }) => failure.match(symptom));
  const { service, url = '' } = hook.clientConfig;
  if (!found || !(service || URL.canParse(url))) return;
  const host = service ? `${service.name}.${service.namespace}.svc` : new URL(url).hostname;
  annotate(`${found.id}.invalid-cert.kubernetes.io/${host}`, found.reason);
}

export function annotateMutation({ annotate }: AdmissionRequest, hook: Webhook, turn: string, mutated: boolean): void {
  const { configuration, name: webhook } = hook;
  annotate?.(`mutation.webhook.admission.k8s.io/${turn}`, stringifyStruct({ configuration, webhook, mutated }));
}

/** A patch can hold a Secret's data, so it is recorded only where bodies are. */
export function annotatePatch({ annotate }: AdmissionRequest, hook: Webhook, turn: string, operations: Json[]): void {
  const { configuration, name: webhook } = hook;
  annotate?.(
    `patch.webhook.admission.k8s.io/${turn}`,
    stringifyStruct({ configuration, webhook, patch: operations, patchType: 'JSONPatch' }),
    'Request',
  );
}
