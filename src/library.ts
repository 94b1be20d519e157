// What `import 'keelson'` runs. Importing the bundle itself would have Node scan and compile it all.
import { loadBundle } from './load-bundle.ts';

export const { start } = loadBundle(import.meta.dirname);
