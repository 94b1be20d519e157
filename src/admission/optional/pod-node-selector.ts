import type { Pod } from '#catalog/types/core.v1.ts';
import { notFound, unclassified } from '../../machinery/errors/status-error.ts';
import { getOwn, isObject, type Json } from '../../machinery/json/value.ts';
import { asOneProblem } from '../../machinery/selectors/convert.ts';
import { Check } from '../../machinery/validation/check.ts';
import { labelValue, qualifiedName } from '../../machinery/validation/formats.ts';
import { on, type Plugin, type RequestFor, refusal } from '../plugin.ts';
import { readSettings } from '../settings.ts';

const ANNOTATION = 'scheduler.alpha.kubernetes.io/node-selector';
const CLUSTER_DEFAULT = 'clusterDefaultNodeSelector';

/** The default for namespaces without the annotation, and under a namespace's name all that its pods may select. */
type Selectors = Readonly<Record<string, string>>;

const FIELD = 'podNodeSelectorPluginConfig';

/** Go matches this one field in any mix of cases. */
function inAnyCase(settings: Json): Json {
  if (!isObject(settings)) return settings;
  const nameOf = (given: string): string => (given.toLowerCase() === FIELD.toLowerCase() ? FIELD : given);
  return Object.fromEntries(Object.entries(settings).map(([name, value]) => [nameOf(name), value]));
}

/** Reads `a=b,c=d`. */
function readLabels(text: string | undefined, check: Check): Map<string, string> {
  const labels = new Map<string, string>();
  for (const term of text ? text.split(',') : []) {
    const [key = '', value, ...more] = term.split('=').map((part) => part.trim());
    if (value === undefined || more.length > 0) check.invalid(term, 'invalid selector');
    else if (check.matches(key, asOneProblem(qualifiedName)) && check.matches(value, asOneProblem(labelValue)))
      labels.set(key, value);
  }
  return labels;
}

function labelsIn(text: string | undefined): Map<string, string> {
  const check = Check.root().at(ANNOTATION);
  const labels = readLabels(text, check);
  if (check.failed) throw unclassified(check.summary());
  return labels;
}

const podNodeSelectorWith = (selectors: Selectors): Plugin => ({
  name: 'PodNodeSelector',
  configured: (settings, warn) =>
    podNodeSelectorWith(
      readSettings<{ podNodeSelectorPluginConfig?: Selectors }>(inAnyCase(settings), {
        warn,
        fields: { podNodeSelectorPluginConfig: { '*': 'text' } },
        validate({ podNodeSelectorPluginConfig = {} }, check) {
          for (const [name, text] of Object.entries(podNodeSelectorPluginConfig))
            readLabels(text, check.at('podNodeSelectorPluginConfig').item(name));
        },
      }).podNodeSelectorPluginConfig ?? {},
    ),
  steps({ views }) {
    /** The pod's selector together with its namespace's. */
    function merged(request: RequestFor<Pod>): Map<string, string> {
      const namespace = views.of('v1', 'namespaces').get(request.namespace);
      if (!namespace) throw notFound({ group: '', name: 'namespaces' }, request.namespace);
      const labels = labelsIn(namespace.metadata.annotations?.[ANNOTATION] ?? selectors[CLUSTER_DEFAULT]);
      for (const [key, value] of Object.entries(request.object.spec.nodeSelector ?? {})) {
        if ((labels.get(key) ?? value) !== value)
          throw refusal(request, 'pod node label selector conflicts with its namespace node label selector');
        labels.set(key, value);
      }
      const allowed = labelsIn(getOwn(selectors, request.namespace));
      if (allowed.size > 0 && [...labels].some(([key, value]) => allowed.get(key) !== value))
        throw refusal(request, 'pod node label selector labels conflict with its namespace whitelist');
      return labels;
    }
    return {
      mutate: [
        on<Pod>(['CREATE'], ['pods'], (request) => {
          const labels = merged(request);
          if (labels.size > 0) request.object.spec.nodeSelector = Object.fromEntries(labels);
        }),
      ],
      validate: [on<Pod>(['CREATE'], ['pods'], (request) => void merged(request))],
    };
  },
});

/** Keeps a namespace's pods to the nodes that are set aside for it. */
export const podNodeSelector: Plugin = podNodeSelectorWith({});
