const HOST_PART = '[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?';
const HOST = new RegExp(`^(?:${HOST_PART}(?:\\.${HOST_PART})*|\\[[a-fA-F0-9:]+\\])(?::[0-9]+)?$`);
const PATH = /^[a-z0-9]+(?:(?:[._/]|__|-+)[a-z0-9]+)*$/;
const DIGEST = /^(?:sha256:[a-f0-9]{64}|sha384:[a-f0-9]{96}|sha512:[a-f0-9]{128})$/;
const IMAGE_ID = /^[a-f0-9]{64}$/;
const MAX_PATH_LENGTH = 255;
const MAX_HOST_LENGTH = 1 << 12;

function isRepository(name: string): boolean {
  const slash = name.indexOf('/');
  const first = name.slice(0, Math.max(slash, 0));
  const hasHost = /[.:A-Z]|^localhost$/.test(first) && first.length <= MAX_HOST_LENGTH && HOST.test(first);
  const path = hasHost ? name.slice(slash + 1) : slash < 0 ? `library/${name}` : name;
  return path.length <= MAX_PATH_LENGTH && PATH.test(path);
}

/** `Always` for an image that is named properly and means `latest`. */
export function defaultPullPolicy(image = ''): string {
  const at = image.indexOf('@');
  const tagged = at < 0 ? image : image.slice(0, at);
  const colon = tagged.lastIndexOf(':');
  const hasTag = colon > tagged.lastIndexOf('/');
  const meansLatest = hasTag ? tagged.endsWith(':latest') : at < 0 && !IMAGE_ID.test(image);
  const isProper = (): boolean =>
    isRepository(hasTag ? tagged.slice(0, colon) : tagged) && (at < 0 || DIGEST.test(image.slice(at + 1)));
  return meansLatest && isProper() ? 'Always' : 'IfNotPresent';
}
