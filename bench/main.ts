import { parseArgs } from 'node:util';
import { ceiling } from './ceiling.ts';
import { cluster } from './cluster.ts';
import { costs } from './costs.ts';
import { firstStart } from './first-start.ts';
import { growth } from './growth.ts';
import { holds } from './holds.ts';
import { churn, lists } from './memory.ts';
import { rates } from './rates.ts';
import { replicas } from './replicas.ts';
import { waits } from './waits.ts';

const USAGE = `usage: npm run bench [-- NAME...] [--etcd] [--scale N] [--rounds N] [--against COMMAND]... [--only REGEXP] [--nodes N]
Run it on an idle machine. docs/performance.md says what each measures.`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    etcd: { type: 'boolean', default: false },
    scale: { type: 'string', default: '1' },
    rounds: { type: 'string', default: '3' },
    against: { type: 'string', multiple: true, default: [] },
    nodes: { type: 'string', default: '1000' },
    only: { type: 'string', default: '' },
    help: { type: 'boolean', default: false },
  },
});
const [scale, rounds] = [Number(values.scale), Number(values.rounds)];
if (![scale, rounds].every((each) => Number.isInteger(each) && each >= 1))
  throw new Error('--scale and --rounds take a whole number, 1 or more');

const inTurns = { onEtcd: values.etcd, rounds, against: values.against };
const BENCHMARKS = new Map(
  Object.entries({
    costs: () => costs(inTurns, scale),
    waits: () => waits(inTurns),
    rates: () => rates(inTurns),
    'first-start': () => firstStart(values.against),
    replicas,
    lists,
    churn,
    ceiling,
    growth,
    cluster: () => cluster(Number(values.nodes)),
    holds: () => holds(values.etcd, values.only),
  }),
);

const names = [...BENCHMARKS.keys()].join(', ');
if (values.help) {
  console.log(`${USAGE}\nNAME is one of ${names}.`);
  process.exit();
}

for (const name of positionals.length > 0 ? positionals : BENCHMARKS.keys()) {
  const benchmark = BENCHMARKS.get(name);
  if (!benchmark) throw new Error(`there is no benchmark ${name}: choose from ${names}`);
  console.log(`\n${name}`);
  await benchmark();
}
