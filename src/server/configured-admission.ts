import type { Plugin } from '../admission/plugin.ts';
import type { Logger } from '../observability/log.ts';
import type { ResourceTable } from '../registry/resource-table.ts';
import type { WebhookCaller } from '../webhooks/caller.ts';

export interface ConfiguredAdmissionParts {
  readonly resources: ResourceTable;
  readonly caller: WebhookCaller;
  readonly log: Logger;
}

/** The plugins that users configure with objects: webhooks and policies. */
export const configuredPlugins = (_parts: ConfiguredAdmissionParts): Plugin[] => [];
