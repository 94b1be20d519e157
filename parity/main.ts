// Compares keelson with the kube-apiserver on the PATH. docs/compatibility.md has the method.
import { keelson, reference, releaseOf } from '../bench/subject.ts';
import { compareBehaviour } from './behaviour/compare.ts';
import { compareFields } from './fields/compare.ts';
import { compareGenerated } from './generate/compare.ts';
import { installCustomServer } from './support/custom-resources.ts';
import { FLOORS, ParityError, readOptions, USAGE } from './support/options.ts';
import { serversOf } from './support/servers.ts';

const SUITES = {
  fields: (withServers, options) => withServers((servers) => compareFields(servers, options)),
  behaviour: (withServers, options) => withServers((servers) => compareBehaviour(servers, options)),
  generate: compareGenerated,
};

async function main(): Promise<void> {
  const options = readOptions(process.argv.slice(2));
  if (options.help) return console.log(USAGE);
  const theirs = reference();
  if (!theirs) throw new ParityError('install kube-apiserver and etcd, and put both on the PATH');
  const built = keelson(options.etcd);
  const { customResources } = options;
  const ours = { ...built, command: [...built.command, `--emulated-version=${customResources ?? releaseOf(theirs)}`] };
  const customServer = customResources && installCustomServer(customResources);
  for (const suite of options.suites) {
    const percent = await SUITES[suite](
      serversOf(theirs, options.twins ? theirs : ours, options.flags, customServer),
      options,
    );
    const floor = options.min ?? FLOORS[suite];
    if (percent >= floor) continue;
    console.log(`${suite} is below its floor of ${floor}%`);
    process.exitCode = 1;
  }
}

await main().catch((error) => {
  const isExpected = error instanceof ParityError || error.code?.startsWith('ERR_PARSE_ARGS');
  console.error(isExpected ? `parity: ${error.message}` : error);
  process.exitCode = 2;
});
// The deadlines of scenarios that are over would keep the process alive.
process.stdout.write('', () => process.exit());
