import { CURRENT_RELEASE, RELEASES } from '../../releases/catalog.ts';
import { boolean, flagType } from './pflag.ts';

const release = flagType('string', (value) => {
  const name = RELEASES.find((each) => each === value.trim().replace(/^kube\s*=\s*/, ''));
  if (!name) throw new Error(`it must be one of ${RELEASES.join(', ')}`);
  return name;
});

export const RELEASE_FLAG = {
  'emulated-version': release(
    `The release of Kubernetes to be, from ${RELEASES[0]} to ${RELEASES.at(-1)}.`,
    CURRENT_RELEASE,
  ),
  'force-downgrade': boolean(
    'Go back to an earlier release even if it drops stored fields or ignores admission policies.',
  ),
};
