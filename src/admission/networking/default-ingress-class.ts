import type { Ingress } from '#catalog/types/networking.v1.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { defaultClassName } from '../default-class.ts';
import { on, type Plugin } from '../plugin.ts';

const isDefault = ({ metadata }: KubeObject): boolean =>
  metadata.annotations?.['ingressclass.kubernetes.io/is-default-class'] === 'true';

export const defaultIngressClass: Plugin = {
  name: 'DefaultIngressClass',
  steps: ({ views }) => ({
    mutate: [
      on<Ingress>(['CREATE'], ['ingresses.networking.k8s.io'], ({ object: { metadata, spec } }) => {
        if (metadata.annotations?.['kubernetes.io/ingress.class'] !== undefined) return;
        spec.ingressClassName ??= defaultClassName(views.of('networking.k8s.io/v1', 'ingressclasses'), isDefault);
      }),
    ],
  }),
};
