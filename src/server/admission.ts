import { admissionChain } from '../admission/chain.ts';
import { staticObjects } from '../admission/configured/static-objects.ts';
import type { Plugin } from '../admission/plugin.ts';
import { PLUGIN_GATES, PLUGIN_ORDER, PLUGINS } from '../admission/plugins.ts';
import type { Options } from '../config/options.ts';
import type { Admission } from '../contracts/admission.ts';
import type { Environment } from '../contracts/environment.ts';
import type { Resources } from '../contracts/resources.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { quote } from '../machinery/errors/status-error.ts';
import type { Outbound } from '../net/outbound.ts';
import type { Features } from '../releases/features.ts';

/** In the order in which they run. */
function namesToRun({ enable, disable }: Options['admission'], features: Features): string[] {
  for (const name of [...enable, ...disable]) {
    if (!PLUGIN_ORDER.has(name)) throw new StartError(`there is no admission plugin ${quote(name)}`);
    if (enable.includes(name) && disable.includes(name))
      throw new StartError(`the admission plugin ${name} is both enabled and disabled`);
  }
  return [...PLUGIN_ORDER.keys()].filter((name) => {
    const gate = PLUGIN_GATES.get(name);
    return (
      (PLUGIN_ORDER.get(name) || enable.includes(name)) && !disable.includes(name) && (!gate || features.has(gate))
    );
  });
}

export async function buildAdmission(
  { admission, log }: Options,
  env: Environment,
  resources: Resources,
  configured: readonly Plugin[],
  outbound: Outbound,
): Promise<Admission> {
  const { enable, configuration } = admission;
  const names = namesToRun(admission, env.features);
  let available = [...PLUGINS, ...configured];
  const find = (name: string): Plugin | undefined => available.find((plugin) => plugin.name === name);
  if (configuration || !enable.every(find))
    available.push(...(await import('../admission/optional/index.ts')).optionalPlugins(resources));
  if (configuration)
    available = (await import('../config/files/admission-config.ts')).withConfiguration(
      available,
      configuration,
      names,
      { log, outbound, features: env.features, folders: env.once(staticObjects).folders },
    );

  const plugins = names.map((name) => {
    const plugin = find(name);
    if (!plugin) throw new StartError(`keelson does not have the admission plugin ${name}`);
    return plugin;
  });
  log.info('Loaded the admission plugins', { plugins: names.join() });
  return admissionChain(plugins, env);
}
