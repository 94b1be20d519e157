import type { AdmissionRequest } from '../../contracts/admission.ts';
import type { Environment } from '../../contracts/environment.ts';
import type { Eventually } from '../../machinery/object.ts';
import type { Logger } from '../../observability/log.ts';
import type { ResourceTable } from '../../registry/resource-table.ts';
import type { WebhookCaller } from '../../webhooks/caller.ts';

export const REGISTRATION = 'admissionregistration.k8s.io/v1';
export const MUTATION = 'admissionregistration.k8s.io/v1beta1';

export interface Parts {
  readonly resources: ResourceTable;
  readonly caller: WebhookCaller;
  readonly log: Logger;
}

export interface DispatchParts extends Parts {
  readonly env: Environment;
}

export type Dispatcher = (request: AdmissionRequest) => Eventually<void>;
