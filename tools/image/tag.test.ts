import { expect, test } from 'vitest';
import { releaseOfImage } from './tag.ts';

test.each([
  ['keelson:v1.34.3', '1.34'],
  ['registry.example.com:5000/team/keelson:v1.33.4-keelson.1', '1.33'],
  ['localhost/kube-apiserver:v1.28.0_build.7', '1.28'],
])('%s serves %s', (name, release) => {
  expect(releaseOfImage(name)).toBe(release);
});

test.each(['keelson', 'keelson:latest', 'keelson:v1.34', 'keelson:1.34.3', 'host:v1.34.3/keelson', '--x:v1.34.3', ''])(
  '%j has no version for a tag',
  (name) => {
    expect(() => releaseOfImage(name)).toThrow('must be a name and a version of Kubernetes, such as keelson:v1.34.3');
  },
);

test('a release that keelson lacks is refused', () => {
  expect(() => releaseOfImage('keelson:v1.27.16')).toThrow(/^the tag names 1\.27, and keelson serves 1\.28 to 1\.\d+$/);
});
