// Runs the property tests, or the parsers' targets, on new seeds until the time is up or something fails.
import { parseArgs } from 'node:util';
import { fuzzParsers } from './fuzz/parsers.ts';
import { fuzzProperties } from './fuzz/properties.ts';

const USAGE = `usage: npm run fuzz -- [--seconds N | --seed N] [PART_OF_PATH...]
       npm run fuzz -- --parser NAME|all [--seconds N] [--seed N [--input N]]`;

const { values, positionals } = parseArgs({
  options: {
    seconds: { type: 'string', default: '60' },
    seed: { type: 'string' },
    parser: { type: 'string', multiple: true },
    input: { type: 'string' },
  },
  allowPositionals: true,
});
const { seconds, seed, parser, input } = values;
const areNumbers = [seconds, seed, input].every((text) => /^\d+$/.test(text ?? '0'));
if (!areNumbers || (parser && positionals.length > 0) || (input && !(parser && seed))) {
  console.error(USAGE);
  process.exit(2);
}

process.exitCode = parser
  ? await fuzzParsers(parser, { seconds: Number(seconds), seed, input })
  : fuzzProperties(positionals, Number(seconds), seed);
