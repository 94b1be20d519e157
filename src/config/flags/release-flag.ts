import { StartError } from '../../machinery/errors/start-error.ts';
import { messageOf, quote } from '../../machinery/errors/status-error.ts';
import { CURRENT_RELEASE, RELEASES, type Release } from '../../releases/catalog.ts';
import { boolean, type FlagValues, flagType, text } from './pflag.ts';

/** kube-apiserver also takes `kube=1.33`, `v1.33` and `1.33.0`. */
const minorOf = (value: string): string => value.trim().replace(/^(?:kube\s*=\s*)?v?(\d+\.\d+)(?:\.0)?$/, '$1');

const release = flagType('string', (value) => {
  const name = RELEASES.find((each) => each === minorOf(value));
  if (!name) throw new Error(`it must be one of ${RELEASES.join(', ')}`);
  return name;
});

/** An image names its release in the environment, so that every command in it agrees, and a flag still wins. */
export const RELEASE_VARIABLE = 'KEELSON_DEFAULT_RELEASE';

/** Throws a StartError that names the variable. */
export function defaultRelease(): Release {
  const value = process.env[RELEASE_VARIABLE] || CURRENT_RELEASE;
  try {
    return release('').parse(value, undefined);
  } catch (error) {
    throw new StartError(`invalid value ${quote(value)} for ${RELEASE_VARIABLE}: ${messageOf(error)}`);
  }
}

export const RELEASE_FLAG = {
  'emulated-version': {
    ...release(
      `The release of Kubernetes to be, from ${RELEASES[0]} to ${RELEASES.at(-1)}. The variable ${RELEASE_VARIABLE} changes the default.`,
    ),
    get default(): string {
      return defaultRelease();
    },
  },
  'force-downgrade': boolean(
    'Go back to an earlier release even if it drops stored fields or ignores admission policies.',
  ),
};

export const COMPATIBILITY_FLAG = {
  'min-compatibility-version': text(
    'The oldest release to work beside. It can only be the one before --emulated-version.',
  ),
};

export function releaseFromFlags(flags: FlagValues<typeof RELEASE_FLAG & typeof COMPATIBILITY_FLAG>): Release {
  const { 'emulated-version': name, 'min-compatibility-version': oldest } = flags;
  const previous = `1.${Number(name.slice(2)) - 1}`;
  if (oldest && minorOf(oldest) !== previous)
    throw new StartError(`--min-compatibility-version must be ${previous}, the release before ${name}`);
  return name;
}
