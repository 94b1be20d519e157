// All sample definitions, expanded into complete objects.
//
// A definition is {apiVersion, kind, samples} and optionally:
//   namespace       where its objects go, if not in "fields"
//   weight          multiplies its share of the cases
//   awaitCondition  a condition that the server itself adds to stored objects; the server then owns their status
// A sample is an object without apiVersion and kind, named "fields-<key>" unless it says otherwise, and optionally:
//   status          sent to /status, not with the create
//   dryRunOnly      never stored
//   needs           a feature gate without which it is refused, and so is left out
//   bare            gets no default labels and annotations (nor does a minimal sample)

import access from './access.ts';
import admission from './admission.ts';
import autoscaling from './autoscaling.ts';
import batch from './batch.ts';
import { betasOf } from './betas.ts';
import cluster from './cluster.ts';
import config from './config.ts';
import devices from './devices.ts';
import extensions from './extensions.ts';
import flowcontrol from './flowcontrol.ts';
import networking from './networking.ts';
import pods from './pods.ts';
import reviews from './reviews.ts';
import services from './services.ts';
import storage from './storage.ts';
import workloads from './workloads.ts';

const decoration = {
  labels: { app: 'web', 'fields.test/sample': 'yes' },
  annotations: { 'fields.test/note': 'free text' },
};

/** Also unshares fragments, so that a mutation at one path changes nothing else. */
const copy = (value) => value && JSON.parse(JSON.stringify(value));

function expand(
  { apiVersion, kind },
  name,
  { status, needs, dryRunOnly = false, bare = name.endsWith('minimal'), metadata, ...fields },
) {
  const object = {
    apiVersion,
    kind,
    metadata: { name: `fields-${name}`, ...(bare ? {} : decoration), ...metadata },
    ...fields,
  };
  return { name, needs, dryRunOnly, object: copy(object), status: copy(status) };
}

const stable = [
  pods,
  workloads,
  batch,
  autoscaling,
  services,
  networking,
  storage,
  config,
  cluster,
  access,
  admission,
  extensions,
  flowcontrol,
  devices,
  reviews,
].flat();

export const definitions = [...stable, ...betasOf(stable)].map((definition) => ({
  namespace: 'fields',
  weight: 1,
  ...definition,
  samples: Object.entries(definition.samples).map(([name, sample]) => expand(definition, name, sample)),
}));
