import { setTimeout as sleep } from 'node:timers/promises';
import type { CustomResourceDefinition, CustomResourceDefinitionStatus } from '#catalog/types/apiextensions.v1.ts';
import { serverUser } from '../contracts/user.ts';
import { deepEqual } from '../machinery/json/value.ts';
import type { Logger } from '../observability/log.ts';
import { OwnContext } from '../registry/own-context.ts';
import type { Resource } from '../registry/resource.ts';
import { Selection } from '../registry/selection.ts';
import { mainTarget } from '../registry/target.ts';
import { deleteCollection } from '../registry/verbs/delete.ts';
import type { Registry } from '../registry/verbs/request.ts';
import { WorkQueue } from '../registry/work-queue.ts';
import { paceOf } from '../turns/pace.ts';
import { caBundleProblem } from '../webhooks/client-config.ts';
import { approvalOf } from './definitions/approval.ts';
import {
  CLEANUP_FINALIZER,
  DEFINITIONS,
  DEFINITIONS_VERSION,
  type Finding,
  isEstablished,
  withCondition,
} from './definitions/conditions.ts';
import { GroupNames } from './definitions/group-names.ts';
import { acceptNames } from './definitions/naming.ts';
import type { Installed, Installer } from './installer.ts';

const pace = paceOf('definitions');

const terminating = (status: string, reason: string, message: string): Finding => ({
  type: 'Terminating',
  status,
  reason,
  message,
});

interface Group {
  readonly names: GroupNames;
  /** By name, the definitions to look at, and those that wait for a name that another holds. */
  readonly due: Set<string>;
  readonly refused: Set<string>;
}

/** Accepts names, establishes definitions, and empties those that are deleted. */
export class DefinitionController {
  /** By group, since names are taken one definition at a time. */
  private readonly groups: WorkQueue;
  /** By name, those that are being deleted. */
  private readonly emptying: WorkQueue;
  private readonly byGroup = new Map<string, Group>();

  constructor(
    private readonly installer: Installer,
    private readonly registry: Registry,
    log: Logger,
    private readonly signal: AbortSignal,
  ) {
    this.groups = new WorkQueue('establish a CustomResourceDefinition', { log, signal }, (group) => this.settle(group));
    this.emptying = new WorkQueue('empty a CustomResourceDefinition', { log, signal }, (name) => this.finalize(name));
  }

  start(): void {
    const { installer } = this;
    installer.onChange((current, previous) => this.note(current, previous));
    for (const { outline } of installer.installed.values()) this.note(outline, undefined);
  }

  private note(current: CustomResourceDefinition | undefined, previous: CustomResourceDefinition | undefined): void {
    for (const [outline, by] of [
      [previous, -1],
      [current, 1],
    ] as const) {
      if (!outline) continue;
      const { metadata, spec, status } = outline;
      const group = this.byGroup.get(spec.group) ?? { names: new GroupNames(), due: new Set(), refused: new Set() };
      this.byGroup.set(spec.group, group);
      group.names.change(status.acceptedNames, by);
      group.due.add(metadata.name ?? '');
      const givesUpNames = by < 0 && !deepEqual(status.acceptedNames, current?.status.acceptedNames);
      if (givesUpNames) for (const name of group.refused) group.due.add(name);
      this.groups.add(spec.group);
    }
  }

  /** One that fails does not hold up the others. */
  private async settle(name: string): Promise<void> {
    const group = this.byGroup.get(name);
    if (!group) return;
    const failures = new Map<string, unknown>();
    for (const member of group.due) {
      await pace.nextTurn();
      group.due.delete(member);
      group.refused.delete(member);
      const current = this.installer.installed.get(member);
      if (current) await this.reconcile(current, group).catch((error: unknown) => failures.set(member, error));
    }
    for (const member of failures.keys()) group.due.add(member);
    if (failures.size > 0) throw failures.values().next().value;
    if (group.names.isEmpty) this.byGroup.delete(name);
  }

  private async reconcile(installed: Installed, group: Group): Promise<void> {
    const { outline } = installed;
    const status = this.statusOf(outline, group);
    if (!deepEqual(status, outline.status)) return this.write(installed, { status });
    const { name = '', deletionTimestamp, finalizers } = outline.metadata;
    if (deletionTimestamp && finalizers?.includes(CLEANUP_FINALIZER)) this.emptying.add(name);
  }

  private statusOf(outline: CustomResourceDefinition, group: Group): CustomResourceDefinitionStatus {
    const { metadata, spec, status } = outline;
    const { accepted, finding } = acceptNames(spec.names, status.acceptedNames, group.names);
    if (finding.status !== 'True') group.refused.add(metadata.name ?? '');
    const findings = [approvalOf(outline), finding];
    if (!isEstablished(outline)) {
      const established = (isSo: string, reason: string, message: string): Finding => ({
        type: 'Established',
        status: isSo,
        reason,
        message,
      });
      if (finding.status !== 'True') findings.push(established('False', 'NotAccepted', 'not all names are accepted'));
      else if (caBundleProblem(spec.conversion?.webhook?.clientConfig?.caBundle))
        findings.push(established('False', 'InvalidCABundle', 'The conversion webhook CABundle is invalid'));
      else findings.push(established('True', 'InitialNamesAccepted', 'the initial names have been accepted'));
    }
    return {
      ...status,
      acceptedNames: accepted,
      conditions: findings.filter((each) => each !== undefined).reduce(withCondition, status.conditions),
    };
  }

  private async write(
    { entry }: Installed,
    { status, finalizers }: { status: CustomResourceDefinitionStatus; finalizers?: string[] },
  ): Promise<void> {
    const definition = this.installer.definitions.decode(entry);
    await pace.nextTurn();
    const metadata = { ...definition.metadata, ...(finalizers && { finalizers }) };
    await this.registry.env.client.update(
      DEFINITIONS_VERSION,
      DEFINITIONS,
      { ...definition, metadata, status },
      'status',
    );
  }

  /** Takes one step. Each write of the definition leads to the next. */
  private async finalize(name: string): Promise<void> {
    const installed = this.installer.installed.get(name);
    if (!installed) return;
    const { metadata, status } = installed.outline;
    if (!metadata.deletionTimestamp || !metadata.finalizers?.includes(CLEANUP_FINALIZER)) return;
    const resource = installed.resources?.stored;
    const report = (finding: Finding, finalizers?: string[]): Promise<void> =>
      this.write(installed, {
        status: { ...status, conditions: withCondition(status.conditions, finding) },
        finalizers,
      });

    if (!resource?.repository.collection.size) {
      const done = resource
        ? terminating('False', 'InstanceDeletionCompleted', 'removed all instances')
        : terminating('False', 'NeverEstablished', 'resource was never established');
      return report(
        done,
        metadata.finalizers.filter((each) => each !== CLEANUP_FINALIZER),
      );
    }
    if (!status.conditions?.some(({ reason }) => reason === 'InstanceDeletionInProgress'))
      return report(terminating('True', 'InstanceDeletionInProgress', 'CustomResource deletion is in progress'));
    await this.deleteAll(resource);
    // What is left is held by finalizers of its own.
    for (let waited = 0; resource.repository.collection.size > 0 && waited < 50 && !this.signal.aborted; waited++)
      await sleep(100, undefined, { ref: false });
    this.emptying.add(name);
  }

  private async deleteAll(resource: Resource): Promise<void> {
    const request = {
      target: mainTarget(resource),
      namespace: '',
      name: '',
      user: serverUser,
      dryRun: false,
      fieldManager: '',
      options: {},
      context: new OwnContext(),
      warn() {},
    };
    await deleteCollection(this.registry, request, { selection: new Selection(resource, '') });
  }
}
