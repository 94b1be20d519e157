import { RELEASES, type Release } from '../../src/releases/catalog.ts';

/** The release that an image's tag names: 1.33 for `keelson:v1.33.4` and for `keelson:v1.33.4-keelson.1`. */
export function releaseOfImage(name: string): Release {
  const minor = /^[a-z0-9][\w.:/-]*:v(\d+\.\d+)\.\d+(?:[-_][\w.-]+)?$/.exec(name)?.[1];
  if (!minor)
    throw new Error(`${JSON.stringify(name)} must be a name and a version of Kubernetes, such as keelson:v1.34.3`);
  const release = RELEASES.find((each) => each === minor);
  if (!release) throw new Error(`the tag names ${minor}, and keelson serves ${RELEASES[0]} to ${RELEASES.at(-1)}`);
  return release;
}
