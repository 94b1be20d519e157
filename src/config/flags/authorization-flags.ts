import { StartError } from '../../machinery/errors/start-error.ts';
import type { Options } from '../options.ts';
import { choice, duration, type FlagValues, list, optionalFile, required, text } from './pflag.ts';

export const AUTHORIZATION_FLAGS = {
  'authorization-mode': list(
    'The authorizers, in order: AlwaysAllow, AlwaysDeny, ABAC, Node, RBAC, Webhook. By default AlwaysAllow.',
  ),
  'authorization-config': text(
    'An AuthorizationConfiguration, in place of --authorization-mode and the webhook flags.',
  ),
  'authorization-policy-file': text('The policies of the mode ABAC, one on each line.'),
  'authorization-webhook-config-file': text('A kubeconfig that names the webhook of the mode Webhook.'),
  'authorization-webhook-version': choice(
    'v1',
    'v1beta1',
  )('The version of its SubjectAccessReviews. By default v1beta1.'),
  'authorization-webhook-cache-authorized-ttl': duration(
    'How long an answer that allows is remembered. By default 5m.',
  ),
  'authorization-webhook-cache-unauthorized-ttl': duration('How long any other answer is remembered. By default 30s.'),
};

export function authorizationFromFlags(flags: FlagValues<typeof AUTHORIZATION_FLAGS>): Options['authorization'] {
  const configuration = optionalFile(flags['authorization-config']);
  if (configuration) {
    const other = Object.keys(flags).find((name) => /^authorization-(?:mode|webhook-)/.test(name));
    if (other) throw new StartError(`--${other} cannot be given with --authorization-config`);
    return { modes: [], configuration, policies: optionalFile(flags['authorization-policy-file']) };
  }

  const modes = flags['authorization-mode'] ? required(flags, 'authorization-mode') : ['AlwaysAllow'];
  if (new Set(modes).size < modes.length) throw new StartError('--authorization-mode names a mode twice');
  function fileFor(
    mode: string,
    flag: `authorization-${'policy' | 'webhook-config'}-file`,
  ): { path: string } | undefined {
    if (modes.includes(mode)) return { path: required(flags, flag, ` with the mode ${mode}`) };
    if (flags[flag]) throw new StartError(`--${flag} needs --authorization-mode to have ${mode}`);
    return undefined;
  }
  const kubeconfig = fileFor('Webhook', 'authorization-webhook-config-file');
  return {
    modes,
    policies: fileFor('ABAC', 'authorization-policy-file'),
    webhook: kubeconfig && {
      kubeconfig,
      version: flags['authorization-webhook-version'] ?? 'v1beta1',
      allowedMs: flags['authorization-webhook-cache-authorized-ttl'] ?? 300_000,
      refusedMs: flags['authorization-webhook-cache-unauthorized-ttl'] ?? 30_000,
    },
  };
}
