import type { LabelSelector } from '#catalog/types/meta.v1.ts';

export const selector: LabelSelector = { matchLabels: { app: 'web' } };

/** The least that a pod template needs, and the given fields of its spec. */
export const template = (spec: object = {}): object => ({
  metadata: { labels: { app: 'web' } },
  spec: { containers: [{ name: 'main', image: 'app:1' }], ...spec },
});
