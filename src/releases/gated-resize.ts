// The one subresource that a gate switches.
import type { Features } from './features.ts';
import type { ReleaseFacts, ResourceFacts } from './format.ts';

export function withGatedResize(release: ReleaseFacts, features: Features): ReleaseFacts {
  const isServed = features.has('InPlacePodVerticalScaling') && features.has('ResizeSubresource');
  // It has the kind and the verbs of `status`, and comes just before that.
  const revise = (pods: ResourceFacts): ResourceFacts => ({
    ...pods,
    subresources: pods.subresources
      ?.filter(({ name }) => name !== 'resize')
      .flatMap((each) => (isServed && each.name === 'status' ? [{ ...each, name: 'resize' }, each] : [each])),
  });
  const groupVersions = release.groupVersions.map((facts) => ({
    ...facts,
    resources: facts.resources.map((each) => (each.name === 'pods' ? revise(each) : each)),
  }));
  return { ...release, groupVersions };
}
