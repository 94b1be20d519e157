import type { Pod } from '#catalog/types/core.v1.ts';
import { CONTAINER_LISTS, containersOf } from '../../kind-helpers/pod-containers.ts';
import { Check } from '../../machinery/validation/check.ts';
import { on, type Plugin, type RequestFor, refusal } from '../plugin.ts';

/** Pods from before the plugin was enabled can still be updated, as long as they take no new image. */
function hasNewImage({ object, old }: RequestFor<Pod>): boolean {
  if (!old) return true;
  const images = new Set(containersOf(old.spec).map(({ image }) => image));
  return containersOf(object.spec).some(({ image }) => !images.has(image));
}

/** A pod cannot use an image that its node has cached without showing the registry its own credentials. */
export const alwaysPullImages: Plugin = {
  name: 'AlwaysPullImages',
  steps: () => ({
    mutate: [
      on<Pod>(['CREATE', 'UPDATE'], ['pods'], (request) => {
        if (!hasNewImage(request)) return;
        const { spec } = request.object;
        for (const container of containersOf(spec)) container.imagePullPolicy = 'Always';
        for (const { image } of spec.volumes ?? []) if (image) image.pullPolicy = 'Always';
      }),
    ],
    validate: [
      on<Pod>(['CREATE', 'UPDATE'], ['pods'], (request) => {
        if (!hasNewImage(request)) return;
        const { spec } = request.object;
        const check = Check.root().at('spec');
        for (const list of CONTAINER_LISTS)
          check
            .at(list)
            .each(spec[list], ({ imagePullPolicy }, at) => at.at('imagePullPolicy').oneOf(imagePullPolicy, ['Always']));
        check
          .at('volumes')
          .each(
            spec.volumes,
            ({ image }, at) => image && at.at('image.pullPolicy').oneOf(image.pullPolicy, ['Always']),
          );
        if (check.failed) throw refusal(request, check.summary());
      }),
    ],
  }),
};
