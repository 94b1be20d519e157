import type { Options } from '../config/options.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { Catalog } from '../releases/catalog.ts';
import { chooseGates } from '../releases/feature-gates.ts';
import type { Feature } from '../releases/features.ts';

/** They are taken where their gate is closed by default, but not where the user has closed it. */
const gatedFlags = ({ authentication, authorization }: Options): [flag: string, gate: Feature, value: unknown][] => [
  ['authentication-config', 'StructuredAuthenticationConfiguration', authentication.configuration],
  ['authentication-config', 'AnonymousAuthConfigurableEndpoints', authentication.configuration],
  ['authorization-config', 'StructuredAuthorizationConfiguration', authorization.configuration],
  ['requestheader-uid-headers', 'RemoteRequestHeaderUID', authentication.frontProxy?.uidHeaders?.length],
];

/** The release's catalog, with the gates that the options choose. Throws a StartError for a choice that cannot work. */
export function catalogFor(options: Options): Catalog {
  const plain = new Catalog(options.release);
  if (!options.gates) return plain;
  const gates = chooseGates(plain, options.gates);
  for (const [flag, gate, value] of gatedFlags(options))
    if (value && gates.get(gate) === false && plain.features.has(gate))
      throw new StartError(`--${flag} requires the ${gate} feature to be enabled`);
  return new Catalog(options.release, gates);
}
