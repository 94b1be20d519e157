// Decides how many mutated cases each resource gets, and of which sample and action.
import { randomFor } from './random.ts';

const ACTION_WEIGHTS = { create: 5, update: 3, status: 2 };
const storable = (sample) => !sample.dryRunOnly;

/** Grows with the number of distinct fields in the samples, but more slowly. */
function shareOf({ samples, weight }) {
  const fields = new Set(samples.flatMap((sample) => sample.sites).map((site) => site.field));
  return weight * fields.size ** 0.75;
}

/** A create for every sample, a read for every stored one, and a write for every status. */
const unmutatedCount = ({ samples }) =>
  samples.length + samples.filter(storable).length + samples.filter((sample) => sample.status).length;

function planCase(resource, random) {
  const stored = resource.samples.filter(storable);
  const withStatus = stored.filter((sample) => sample.status);
  const samplesFor = { create: resource.samples, update: stored, status: resource.hasStatus ? withStatus : [] };
  const actions = Object.keys(samplesFor).filter((action) => samplesFor[action].length);
  const action = random.weighted(actions, (each) => ACTION_WEIGHTS[each]);
  const size = (sample) =>
    sample.sites.filter(({ path }) => (path[0] === 'status') === (action === 'status') && path[0] !== 'metadata')
      .length;
  return {
    resource,
    action,
    sample: random.weighted(samplesFor[action], size),
    afterStatus: random.chance(0.5),
    random,
  };
}

/** Case number i of a resource is the same for any `total` and any choice of resources. */
export function planCases(resources, seed, total) {
  const sum = (measure) => resources.reduce((result, resource) => result + measure(resource), 0);
  const perShare = Math.max(0, total - sum(unmutatedCount)) / sum(shareOf);
  return resources.flatMap((resource) =>
    Array.from({ length: Math.round(shareOf(resource) * perShare) }, (_, index) =>
      planCase(resource, randomFor(seed, resource.id, index)),
    ),
  );
}
