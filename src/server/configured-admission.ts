export { configuredPlugins } from '../admission/configured/plugins.ts';
