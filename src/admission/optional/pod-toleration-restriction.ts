import type { Pod, Toleration } from '#catalog/types/core.v1.ts';
import { computeQosClass } from '../../kind-helpers/pod-qos.ts';
import { areWithin, withoutNeedless } from '../../kind-helpers/tolerations.ts';
import { decodeValue } from '../../machinery/codec/decode.ts';
import { messageOf, notFound, unclassified } from '../../machinery/errors/status-error.ts';
import { deepCopy } from '../../machinery/json/value.ts';
import { on, type Plugin, type RequestFor } from '../plugin.ts';
import { readSettings, type Shape } from '../settings.ts';

const MEMORY_PRESSURE: Toleration = {
  key: 'node.kubernetes.io/memory-pressure',
  operator: 'Exists',
  effect: 'NoSchedule',
};

/** For namespaces without annotations of their own. */
interface ClusterTolerations {
  readonly default?: readonly Toleration[];
  readonly whitelist?: readonly Toleration[];
}

const TOLERATIONS: Shape = [
  { key: 'text', operator: 'text', value: 'text', effect: 'text', tolerationSeconds: 'integer' },
];

const podTolerationRestrictionWith = (cluster: ClusterTolerations): Plugin => ({
  name: 'PodTolerationRestriction',
  configured: (settings, warn) =>
    podTolerationRestrictionWith(
      readSettings<ClusterTolerations>(settings, {
        warn,
        kinds: { 'podtolerationrestriction.admission.k8s.io/v1alpha1': 'Configuration' },
        fields: { default: TOLERATIONS, whitelist: TOLERATIONS },
        validate(written, check) {
          for (const list of ['default', 'whitelist'] as const)
            check.at(list).each(written[list], ({ key, operator, effect }, at) => {
              at.at('operator').oneOf(operator || 'Equal', key ? ['Equal', 'Exists'] : ['Exists']);
              if (effect) at.at('effect').oneOf(effect, ['NoSchedule', 'PreferNoSchedule', 'NoExecute']);
            });
        },
      }),
    ),
  steps({ views, catalog }) {
    function annotated(
      name: string,
      annotation: 'defaultTolerations' | 'tolerationsWhitelist',
    ): Toleration[] | undefined {
      const namespace = views.of('v1', 'namespaces').get(name);
      if (!namespace) throw notFound({ group: '', name: 'namespaces' }, name);
      const key = `scheduler.alpha.kubernetes.io/${annotation}`;
      const text = namespace.metadata.annotations?.[key];
      if (text === undefined) return undefined;
      try {
        const tolerations = JSON.parse(text || '[]');
        return tolerations === null
          ? undefined
          : (decodeValue(catalog.type('[]core.v1.Toleration'), tolerations) as Toleration[]);
      } catch (error) {
        throw unclassified(`${key}: ${messageOf(error)}`);
      }
    }

    function requireAllowed({ namespace, object: { spec } }: RequestFor<Pod>): void {
      if (!spec.tolerations) return;
      const own = annotated(namespace, 'tolerationsWhitelist');
      const allowed = own ?? cluster.whitelist ?? [];
      if (allowed.length > 0 && !areWithin(spec.tolerations, allowed))
        throw unclassified(
          `pod tolerations (possibly merged with namespace default tolerations) conflict with its ${own ? 'namespace' : 'cluster'} whitelist`,
        );
    }

    return {
      mutate: [
        on<Pod>(['CREATE', 'UPDATE'], ['pods'], (request) => {
          const { spec } = request.object;
          const added = [
            ...(request.old ? [] : (annotated(request.namespace, 'defaultTolerations') ?? cluster.default ?? [])),
            ...(computeQosClass(spec) === 'BestEffort' ? [] : [MEMORY_PRESSURE]),
          ];
          if (added.length > 0) spec.tolerations = withoutNeedless([...(spec.tolerations ?? []), ...deepCopy(added)]);
          requireAllowed(request);
        }),
      ],
      validate: [on(['CREATE', 'UPDATE'], ['pods'], requireAllowed)],
    };
  },
});

/** Gives a namespace's pods their default tolerations, and allows them only those of its list. */
export const podTolerationRestriction: Plugin = podTolerationRestrictionWith({});
