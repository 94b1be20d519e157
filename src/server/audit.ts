// Loaded only by a server that audits.

import { LogFile, type Rotation, standardOutput } from '../audit/log-file.ts';
import { ruleFor } from '../audit/policy.ts';
import { type Backend, type Delivery, Queue } from '../audit/queue.ts';
import type { Audit } from '../audit/trail.ts';
import { Trail } from '../audit/trail.ts';
import { auditWebhook } from '../audit/webhook.ts';
import { parseAuditPolicy } from '../config/files/audit-policy.ts';
import { readKubeconfig } from '../config/files/kubeconfig.ts';
import type { AuditOptions } from '../config/options.ts';
import { readYamlSource, warnOf } from '../config/read-source.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { messageOf } from '../machinery/errors/status-error.ts';
import type { Outbound } from '../net/outbound.ts';
import type { Logger } from '../observability/log.ts';
import type { Features } from '../releases/features.ts';

export async function buildAudit(
  { policy, file, webhook }: AuditOptions,
  { outbound, log, stopping, features }: { outbound: Outbound; log: Logger; stopping: AbortSignal; features: Features },
): Promise<Audit> {
  const rules = readYamlSource(policy, 'the audit policy', (text) =>
    parseAuditPolicy(text, warnOf(log, 'the audit policy'), features.has('AuditAnyGroup')),
  );
  const queues: Queue[] = [];
  const add = (backend: Backend, delivery: Delivery): number => queues.push(new Queue(backend, delivery, log));
  if (webhook) {
    const endpoint = readKubeconfig(webhook.kubeconfig, 'the audit webhook');
    add(auditWebhook(outbound, endpoint, webhook.firstPauseMs, stopping), webhook);
  }
  if (file) add(file.path === '-' ? standardOutput : await openLog(file.path, file, log), file);
  return {
    trail(request, user) {
      const rule = ruleFor(rules, user, request.access);
      return rule && rule.level !== 'None' && queues.length > 0 ? new Trail(rule, queues, request, user) : undefined;
    },
    close: () => Promise.all(queues.map((queue) => queue.close())),
  };
}

async function openLog(path: string, rotation: Rotation, log: Logger): Promise<Backend> {
  const file = new LogFile(path, rotation, log);
  await file.open().catch((error) => {
    throw new StartError(`cannot write the audit log ${path}: ${messageOf(error)}`);
  });
  return file;
}
