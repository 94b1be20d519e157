import { onTestFinished } from 'vitest';
import { start } from '../../src/index.ts';
import { connect } from './client.ts';
import { definitionOf } from './definition.ts';

export const MAPS = '/api/v1/namespaces/default/configmaps';
export const WIDGETS = '/apis/example.com/v1/namespaces/default/widgets';

export const map = (name, metadata = {}) => ({ metadata: { name, ...metadata }, data: { colour: 'blue' } });

export const widgetDefinition = (properties = {}) =>
  definitionOf('Widget', { scope: 'Namespaced', schema: { properties, 'x-kubernetes-preserve-unknown-fields': true } });

/** A client until the test ends, as the kubeconfig's user unless an `identity` is given. */
export function clientOf(kubeconfig, identity?) {
  const field = (name) => new RegExp(`${name}: (.*)`).exec(kubeconfig)?.[1];
  const pem = (name) => field(`${name}-data`) && atob(field(`${name}-data`));
  const own = { certificate: pem('client-certificate'), key: pem('client-key'), token: field('token') };
  const client = connect(new URL(field('server')).port, pem('certificate-authority'), identity ?? own);
  onTestFinished(client.close);
  return client;
}

/** The library's server until the test ends, and its admin's client. */
export async function kit(options?) {
  const server = await start(options);
  onTestFinished(server.stop);
  return { server, api: clientOf(server.kubeconfig) };
}
