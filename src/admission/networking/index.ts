import type { Plugin } from '../plugin.ts';
import { defaultIngressClass } from './default-ingress-class.ts';
import { denyServiceExternalIps } from './deny-service-external-ips.ts';

export const NETWORKING_PLUGINS: readonly Plugin[] = [defaultIngressClass, denyServiceExternalIps];
