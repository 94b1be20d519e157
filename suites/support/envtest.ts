// Builds and runs the tests of a Go module that starts its servers with envtest.
import { existsSync } from 'node:fs';
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { ginkgoResults, goResults } from './go-results.ts';
import { cached, KEELSON, must, Program, temporaryFolder } from './programs.ts';
import type { Result, Server } from './suite.ts';

export interface GoPackage {
  /** Within the module. */
  readonly path: string;
  readonly usesGinkgo?: boolean;
  readonly flags?: readonly string[];
}

/** Without optimization or debugging data, since the build takes longer than the run. */
const BUILD = ['go', 'test', '-c', '-vet=off', '-gcflags=all=-N -l -dwarf=false', '-ldflags=-s -w'];
/** Some tests race their own deadlines, and now and then lose on either server. */
const ATTEMPTS = 3;
const GINKGO = ['-ginkgo.seed=1', '-ginkgo.no-color', `-ginkgo.flake-attempts=${ATTEMPTS}`];
/** Some tests listen on every address. In these namespaces there is only loopback, and no server outlives its tests. */
const CONFINED = [
  ...['unshare', '--map-root-user', '--net', '--pid', '--mount-proc', '--kill-child'],
  ...['sh', '-c', 'ip link set lo up && "$@"', 'sh'],
];
/** With no route to choose it by, a server must be told its address. Nothing dials it. */
const ADVERTISE = '--advertise-address=192.0.2.1';
const AT_ONCE = 2;

const binaryOf = (folder: string, { path }: GoPackage): string => join(folder, `${path.replaceAll('/', '-')}.test`);

interface Started {
  readonly server: Server;
  /** For keelson. */
  readonly flags: readonly string[];
}

async function writeAssets({ server, flags }: Started, folder: string): Promise<void> {
  if (server === 'keelson')
    return void (await must([process.execPath, KEELSON, 'envtest', folder, ADVERTISE, ...flags]));
  await mkdir(folder);
  for (const name of ['etcd', 'kubectl'])
    await symlink((await must(['sh', '-c', `command -v ${name}`])).trim(), join(folder, name));
  const script = `#!/bin/sh\nexec kube-apiserver "$@" ${ADVERTISE}\n`;
  await writeFile(join(folder, 'kube-apiserver'), script, { mode: 0o755 });
}

async function runOnce(server: Started, binary: string, cwd: string, tested: GoPackage): Promise<Result[]> {
  await using folder = await temporaryFolder();
  const [assets, report] = [join(folder.path, 'assets'), join(folder.path, 'report.json')];
  await writeAssets(server, assets);
  // Other variables, such as USE_EXISTING_CLUSTER, could choose another server.
  const env = {
    PATH: `${process.env.PATH}:/usr/sbin`,
    HOME: folder.path,
    TMPDIR: folder.path,
    KUBEBUILDER_ASSETS: assets,
    KUBEBUILDER_CONTROLPLANE_START_TIMEOUT: '2m',
  };
  const ginkgo = tested.usesGinkgo ? [...GINKGO, `-ginkgo.json-report=${report}`] : [];
  const flags = ['-test.v', '-test.timeout=15m', ...ginkgo, ...(tested.flags ?? [])];
  const program = new Program([...CONFINED, binary, ...flags], { cwd, env });
  const succeeded = await program.ended;
  const specs = existsSync(report) ? ginkgoResults(await readFile(report, 'utf8')) : [];
  const results = [...specs, ...goResults(program.output)];
  if (!succeeded && results.every(({ failure }) => failure === undefined))
    results.push({ name: 'the run', failure: program.lastOutput });
  return results;
}

/** Ginkgo repeats its own specs. */
async function runPackage(server: Started, binary: string, cwd: string, tested: GoPackage): Promise<Result[]> {
  let results = await runOnce(server, binary, cwd, tested);
  for (let attempt = 2; attempt <= ATTEMPTS && !tested.usesGinkgo; attempt++) {
    const failed = results.filter(({ name, failure }) => failure !== undefined && /^\w+$/.test(name));
    if (failed.length === 0) break;
    const only = `-test.run=^(${failed.map(({ name }) => name).join('|')})$`;
    const again = await runOnce(server, binary, cwd, { ...tested, flags: [...(tested.flags ?? []), only] });
    const isKept = ({ name }: Result): boolean => !failed.some((test) => test.name === name.split('/')[0]);
    results = [...results.filter(isKept), ...again.map((result) => ({ ...result, wasRepeated: true }))];
  }
  return results.map((result) => ({ ...result, name: `${tested.path}: ${result.name}` }));
}

/** `source` holds a go.mod that requires `module`. */
export async function runEnvtest(
  server: Server,
  source: string,
  module: string,
  packages: readonly GoPackage[],
  flags: readonly string[] = [],
): Promise<Result[]> {
  const build = async (folder: string): Promise<void> => {
    for (const each of packages)
      await must([...BUILD, '-o', binaryOf(folder, each), posix.join(module, each.path)], { cwd: source });
  };
  const built = await cached(source, 'go.mod', build, [...BUILD, ...packages.map(({ path }) => path)]);
  // The tests read files beside their sources.
  await must(['go', 'mod', 'download', module], { cwd: source });
  const root = (await must(['go', 'list', '-m', '-f', '{{.Dir}}', module], { cwd: source })).trim();
  const waiting = packages.values();
  const results: Result[] = [];
  const work = async (): Promise<void> => {
    for (const each of waiting)
      results.push(...(await runPackage({ server, flags }, binaryOf(built, each), join(root, each.path), each)));
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return results;
}
