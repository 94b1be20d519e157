import { admissionChain } from '../admission/chain.ts';
import type { Plugin } from '../admission/plugin.ts';
import { PLUGIN_ORDER, PLUGINS } from '../admission/plugins.ts';
import type { Admission } from '../contracts/admission.ts';
import type { Environment } from '../contracts/environment.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { quote } from '../machinery/errors/status-error.ts';
import type { Options } from './options.ts';

export function buildAdmission(
  { admission: { enable, disable } }: Options,
  env: Environment,
  configured: readonly Plugin[],
): Admission {
  for (const name of [...enable, ...disable]) {
    if (!PLUGIN_ORDER.has(name)) throw new StartError(`there is no admission plugin ${quote(name)}`);
    if (enable.includes(name) && disable.includes(name))
      throw new StartError(`the admission plugin ${name} is both enabled and disabled`);
  }
  const wanted = [...PLUGIN_ORDER.keys()].filter(
    (name) => (PLUGIN_ORDER.get(name) || enable.includes(name)) && !disable.includes(name),
  );
  const plugins = wanted.flatMap((name) => {
    const plugin = [...PLUGINS, ...configured].find((each) => each.name === name);
    if (!plugin && enable.includes(name)) throw new StartError(`keelson does not have the admission plugin ${name}`);
    return plugin ?? [];
  });
  return admissionChain(plugins, env);
}
