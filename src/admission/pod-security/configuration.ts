import type { Json } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain, type Format } from '../../machinery/validation/formats.ts';
import { readSettings } from '../settings.ts';
import { levelFormat, MODES, type Mode, type Policy, type Standard, versionFormat } from './policy.ts';

interface Written {
  defaults?: Partial<Record<Mode | `${Mode}-version`, string>>;
  exemptions?: { usernames?: string[]; namespaces?: string[]; runtimeClasses?: string[] };
}

export interface Configuration {
  /** For a namespace whose labels do not say. */
  readonly defaults: Policy;
  readonly exempt: Readonly<Record<'usernames' | 'namespaces' | 'runtimeClasses', ReadonlySet<string | undefined>>>;
}

export function configurationOf({ defaults = {}, exemptions = {} }: Written): Configuration {
  const standard = (mode: Mode): Standard => ({
    level: defaults[mode] || 'privileged',
    version: defaults[`${mode}-version`] || 'latest',
  });
  return {
    defaults: { enforce: standard('enforce'), audit: standard('audit'), warn: standard('warn') },
    exempt: {
      usernames: new Set(exemptions.usernames),
      namespaces: new Set(exemptions.namespaces),
      runtimeClasses: new Set(exemptions.runtimeClasses),
    },
  };
}

function validate({ defaults = {}, exemptions = {} }: Written, check: Check): void {
  for (const [field, value] of Object.entries(defaults))
    if (value) check.at(`defaults.${field}`).matches(value, field.endsWith('-version') ? versionFormat : levelFormat);
  const checkNames = (field: keyof typeof exemptions, format: Format): void => {
    const seen = new Set<string>();
    check
      .at(`exemptions.${field}`)
      .each(exemptions[field], (name, at) => at.matches(name, format) && at.unique(name, seen));
  };
  checkNames('namespaces', dnsLabel);
  checkNames('runtimeClasses', dnsSubdomain);
  checkNames('usernames', (name) => (name ? [] : ['username must not be empty']));
}

export const readConfiguration = (settings: Json): Configuration =>
  configurationOf(
    readSettings<Written>(settings, {
      kinds: Object.fromEntries(
        ['v1', 'v1beta1', 'v1alpha1'].map((version) => [
          `pod-security.admission.config.k8s.io/${version}`,
          'PodSecurityConfiguration',
        ]),
      ),
      fields: {
        defaults: Object.fromEntries(
          MODES.flatMap((mode) => [mode, `${mode}-version`]).map((field) => [field, 'text']),
        ),
        exemptions: { usernames: ['text'], namespaces: ['text'], runtimeClasses: ['text'] },
      },
      validate,
    }),
  );
