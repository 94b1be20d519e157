import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import type { CustomResourceDefinition } from '#catalog/types/apiextensions.v1.ts';
import { serverUser } from '../../contracts/user.ts';
import { isEstablished } from '../../crds/definitions/conditions.ts';
import { StartError } from '../../machinery/errors/start-error.ts';
import { messageOf, quote } from '../../machinery/errors/status-error.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { asJson } from '../../machinery/object.ts';
import { now } from '../../machinery/time.ts';
import { OwnContext } from '../../registry/own-context.ts';
import type { Resource } from '../../registry/resource.ts';
import { mainTarget } from '../../registry/target.ts';
import { create } from '../../registry/verbs/create.ts';
import { write } from '../../registry/verbs/write.ts';
import type { Core } from '../../server/core.ts';
import { settle } from '../settle.ts';
import type { Manifest } from './manifest.ts';

const FIELD_MANAGER = 'keelson';
const ESTABLISHING_MS = 30_000;

/** By `Kind.group`. What others need comes first, and what could stand in their way comes last. */
const STAGES: readonly RegExp[] = [
  /^(?:Namespace\.|CustomResourceDefinition\.apiextensions\.k8s\.io)$/,
  /^(?:ServiceAccount\.|LimitRange\.|PodScript\.keelson\.test|ServiceCIDR\.networking\.k8s\.io|\w+Class\.\w+\.k8s\.io)$/,
  /^(?!ResourceQuota\.$|\w+\.(?:admissionregistration|apiregistration)\.k8s\.io$)/,
  /^ResourceQuota\.$|\.apiregistration\.k8s\.io$|^\w+Policy\./,
  /Binding\./,
  /^/,
];

/** Such a kind is the configuration of the admission plugin whose name has these two words. */
const JUDGE = /^(Mutating|Validating)(?:Admission)?(Webhook|Policy)(?:Configuration|Binding)?$/;

const typeOf = ({ kind, apiVersion }: Manifest): string =>
  `${kind}.${apiVersion.slice(0, Math.max(apiVersion.indexOf('/'), 0))}`;

const failure = ({ origin, kind, name }: Manifest, why: string): StartError =>
  new StartError(`${origin} (${kind}${name && ` ${quote(name)}`}): ${why}`);

function resourceOf({ resources }: Core, { apiVersion, kind }: Manifest): Resource {
  const version = resources.groupVersions().find((each) => each.apiVersion === apiVersion);
  const info = version?.resources.find((each) => each.kind === kind && each.verbs.includes('patch'));
  if (info) return resources.resource(apiVersion, info.name);
  const hint = apiVersion.startsWith('cert-manager.io/')
    ? ". Send the webhook's Service to a local port, and keelson stands in for cert-manager"
    : '';
  throw new Error(`no such kind is stored in ${quote(apiVersion)}, and no CustomResourceDefinition adds it${hint}`);
}

/** A forced server-side apply, so that the same files can be applied at every start. */
async function applyOne(
  core: Core,
  manifest: Manifest,
  applied: Map<string, Manifest>,
  defaultNamespace: string,
): Promise<void> {
  const { registry, env } = core;
  const { name } = manifest;
  const target = mainTarget(resourceOf(core, manifest));
  const { info } = target.resource;
  const namespace = info.namespaced ? manifest.namespace || defaultNamespace : '';
  const { namespace: _, ...metadata } = manifest.metadata;
  const object = { ...manifest.object, metadata: namespace ? { ...metadata, namespace } : metadata };

  const id = `${typeOf(manifest)}/${namespace}/${name}`;
  const earlier = name ? applied.get(id) : undefined;
  if (earlier && !deepEqual(earlier.object, manifest.object))
    throw new Error(`it is also in ${earlier.origin}, with other content`);
  applied.set(id, manifest);

  const request = {
    ...{ target, name, namespace, user: serverUser, dryRun: false, fieldManager: FIELD_MANAGER, options: {} },
    context: new OwnContext(),
    warn() {},
  };
  if (!name)
    return void (await create(registry, request, (stepper) =>
      target.decodeInSteps(object, env.features, stepper.splitter()),
    ));
  await write(registry, request, {
    mode: 'createOrUpdate',
    *next(live, stepper) {
      const merged = yield* target.fieldManager.applyInSteps(
        live && asJson(live),
        object,
        FIELD_MANAGER,
        true,
        now(),
        stepper.splitter(),
      );
      return yield* target.decodeInSteps(merged, env.features, stepper.splitter(), undefined, true);
    },
  });
}

const refusalOf = ({ status }: CustomResourceDefinition): string | undefined =>
  status.conditions?.find(
    ({ type, status, reason }) => status === 'False' && (type === 'NamesAccepted' || reason === 'InvalidCABundle'),
  )?.message;

async function established({ installer }: Core, manifest: Manifest): Promise<void> {
  const until = performance.now() + ESTABLISHING_MS;
  for (let turn = 0; ; turn++) {
    const definition = installer.installed.get(manifest.name)?.outline;
    if (definition && isEstablished(definition)) return;
    const why = (definition && refusalOf(definition)) ?? (performance.now() > until ? 'it took too long' : undefined);
    if (why) throw failure(manifest, `it was not established: ${why}`);
    await (turn < 100 ? setImmediate() : sleep(5));
  }
}

/** Resolves once all are stored and their definitions are served. Throws a StartError that names the one that failed. */
export async function applyManifests(
  given: Core,
  manifests: readonly Manifest[],
  namespace = 'default',
  isStarting = false,
): Promise<void> {
  // What an earlier start has stored would judge the others, and its webhooks are not running yet.
  const unheeded = [...new Set(manifests.flatMap(({ kind }) => JUDGE.exec(kind)?.slice(1).join('Admission') ?? []))];
  const admission =
    isStarting && unheeded.length > 0 ? await given.admissionWithout(unheeded) : given.registry.admission;
  const core = { ...given, registry: { ...given.registry, admission } };
  const applied = new Map<string, Manifest>();
  const stageOf = (manifest: Manifest): number => STAGES.findIndex((stage) => stage.test(typeOf(manifest)));
  for (const stage of STAGES.keys()) {
    const members = manifests.filter((manifest) => stageOf(manifest) === stage);
    for (const manifest of members) {
      await applyOne(core, manifest, applied, namespace).catch((error: unknown) => {
        throw failure(manifest, messageOf(error));
      });
    }
    for (const manifest of members)
      if (stage === 0 && manifest.kind === 'CustomResourceDefinition') await established(core, manifest);
    // A pod needs the ServiceAccount that housekeeping gives to its namespace.
    if (members.length > 0 || stage === 0) await settle(core.registry.store);
  }
}
