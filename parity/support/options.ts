import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';

/** The percentage that must match. Floors only ever rise. */
export const FLOORS = { fields: 99.9, behaviour: 99.5, generate: 100 };

export type Suite = keyof typeof FLOORS;

export const USAGE = `Usage: npm run parity -- [fields] [behaviour] [generate] [FLAGS]

  --etcd         keelson stores in etcd, and not in a data folder
  --twins        a second kube-apiserver takes keelson's place, to show that a suite is sound
  --flags=TEXT   more flags for both servers, with spaces between them: --flags='--runtime-config=api/beta=true'
  --custom-resources RELEASE
                 for 1.35 and later: keelson is that release, and only custom resources are compared, with its real
                 apiextensions-apiserver. That is built the first time, which needs Go. It gets the --flags
  --min PERCENT  fail if fewer match (fields: ${FLOORS.fields}, behaviour: ${FLOORS.behaviour}, generate: ${FLOORS.generate})
  --show N       explain the first N differences (10)

fields:
  --only A,B     these resources, such as pods,services
  --seed N       which changes are drawn (1)
  --cases N      about how many writes (4000)

behaviour:
  --area A,B     these files of parity/behaviour/scenarios, such as watch,apply
  --only TEXT    the scenarios with TEXT in their name
  --print        print all that kube-apiserver answered

generate:
  --area A,B     these files of parity/generate/generators, such as custom,watches
  --seed N       which histories are drawn (1). With "new", one that is printed
  --history N    only this history of the seed
  --shrink N     for how many seconds a difference is made smaller (60)
  --cases N      how many observations each generator makes at least (4000)`;

/** The run cannot give a figure, for a reason that one line tells. */
export class ParityError extends Error {}

export interface Options {
  readonly suites: readonly Suite[];
  readonly help?: boolean;
  readonly etcd?: boolean;
  readonly twins?: boolean;
  readonly flags: readonly string[];
  readonly customResources?: string;
  readonly print?: boolean;
  readonly only?: string;
  readonly area?: string;
  readonly min?: number;
  readonly history?: number;
  readonly show: number;
  readonly shrink: number;
  readonly seed: number;
  readonly cases: number;
}

function numberOf(name: string, text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text)) throw new ParityError(`--${name} takes a number`);
  return Number(text);
}

function suiteOf(name: string): Suite {
  if (!Object.hasOwn(FLOORS, name)) throw new ParityError(`"${name}" is none of ${Object.keys(FLOORS).join(', ')}`);
  return name as Suite;
}

export function readOptions(args: string[]): Options {
  const [text, toggle] = [{ type: 'string' }, { type: 'boolean' }] as const;
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      help: toggle,
      etcd: toggle,
      twins: toggle,
      print: toggle,
      flags: { type: 'string', multiple: true },
      'custom-resources': text,
      only: text,
      area: text,
      min: text,
      show: text,
      shrink: text,
      history: text,
      seed: text,
      cases: text,
    },
  });
  const customResources = values['custom-resources'];
  const implied = values.area ? ['behaviour'] : customResources ? ['behaviour', 'generate'] : ['fields', 'behaviour'];
  const suites = (positionals.length > 0 ? positionals : implied).map(suiteOf);
  if (values.only && suites.length > 1) throw new ParityError('--only needs either fields or behaviour');
  if (customResources && (values.twins || suites.includes('fields')))
    throw new ParityError('--custom-resources goes with neither fields nor --twins');
  return {
    ...values,
    customResources,
    suites,
    flags: (values.flags ?? []).flatMap((each) => each.match(/\S+/g) ?? []),
    min: values.min === undefined ? undefined : numberOf('min', values.min),
    history: values.history === undefined ? undefined : numberOf('history', values.history),
    shrink: numberOf('shrink', values.shrink ?? '60'),
    show: numberOf('show', values.show ?? '10'),
    seed: values.seed === 'new' ? randomInt(2, 20_000) : numberOf('seed', values.seed ?? '1'),
    cases: numberOf('cases', values.cases ?? '4000'),
  };
}
