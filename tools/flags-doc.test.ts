import { expect, test } from 'vitest';
import { flagsDoc } from './flags-doc.ts';

test('docs/flags.md is up to date (npm run docs writes it)', async () => {
  await expect(flagsDoc()).toMatchFileSnapshot('../docs/flags.md');
});
