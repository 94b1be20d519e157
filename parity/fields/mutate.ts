// Picks one mutation at one place. The result is {description, apply(object)}.
import { abbreviate, editAt, formatPath } from './json.ts';
import { mutations } from './mutations.ts';
import { sitesOf } from './schema.ts';

export const unchanged = { description: 'unchanged', apply: (object) => object };

/** Every kind has the same envelope, so it gets a fixed small share of the mutations. */
const ENVELOPE_SHARE = 0.12;
const STATUS_ON_MAIN_SHARE = 0.04;

const inEnvelope = ({ path }) => ['apiVersion', 'kind', 'metadata'].includes(path[0]);
const inStatus = ({ path }) => path[0] === 'status';

function chooseSites(sites, action, random) {
  const body = sites.filter((site) => (action === 'status' ? inStatus(site) : !inStatus(site) && !inEnvelope(site)));
  if (!random.chance(ENVELOPE_SHARE) && body.length) return body;
  // /status must ignore changes to everything else, not just to the envelope.
  return sites.filter((site) => (action === 'status' ? !inStatus(site) : inEnvelope(site)));
}

function statusOnMainResource({ samples }, random) {
  const status = random.pick([{}, ...samples.map((sample) => sample.status).filter(Boolean)]);
  return {
    description: `status on the main resource: ${abbreviate(status)}`,
    apply: (object) => ({ ...object, status }),
  };
}

/** `action` is 'create', 'update' or 'status'. `context` is {schemas, examples, random}. */
export function chooseMutation(context, resource, action, object) {
  const { schemas, random } = context;
  if (resource.hasStatus && action !== 'status' && random.chance(STATUS_ON_MAIN_SHARE))
    return statusOnMainResource(resource, random);

  const sites = chooseSites([...sitesOf(schemas, object, resource.schema)], action, random);
  const possible = mutations.filter((mutation) => sites.some(mutation.fits));
  const mutation = random.weighted(possible, (each) => (action === 'update' && each.updateWeight) || each.weight);
  const site = random.pick(sites.filter(mutation.fits));
  const { key, value, edit, detail } = mutation.make(site, context);

  const path = key === undefined ? site.path : [...site.path, key];
  let change = detail === undefined ? '' : `: ${abbreviate(detail)}`;
  if (!edit) change = `: ${abbreviate(key === undefined ? site.value : site.value[key], 60)} -> ${abbreviate(value)}`;
  return {
    description: `${mutation.name} at ${formatPath(path)}${change}`,
    apply: (target) => editAt(target, path, edit ?? (() => value)),
  };
}
