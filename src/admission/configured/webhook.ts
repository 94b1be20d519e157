import type { MutatingWebhook } from '#catalog/types/admissionregistration.v1.ts';

/** A validating webhook has the same fields, but for `reinvocationPolicy`. */
export interface Webhook extends MutatingWebhook {
  /** The name of the object that lists it. */
  readonly configuration: string;
  /** That object is in a file. */
  readonly isStatic?: boolean;
  /** Its place among all the webhooks of its type. */
  readonly index: number;
}
