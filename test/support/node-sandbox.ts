// A place for a real kubelet: namespaces with no network but loopback, and cgroups below the test's own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { vi } from 'vitest';

const INIT = fileURLToPath(new URL('node-sandbox.sh', import.meta.url));
const NAMESPACES = ['--net', '--mount', '--pid', '--cgroup', '--uts', '--ipc'];

/** A kubelet's settings for the sandbox, which may not lower an OOM score or change the machine's settings. */
export const sandboxKubelet = () => ({
  cgroupDriver: 'cgroupfs',
  cgroupsPerQOS: false,
  enforceNodeAllocatable: [],
  failSwapOn: false,
  protectKernelDefaults: true,
  makeIPTablesUtilChains: false,
  oomScoreAdj: Number(readFileSync('/proc/self/oom_score_adj', 'utf8')),
  resolvConf: '',
});

const lines = (file) => readFileSync(file, 'utf8').trim().split('\n');

/** A new cgroup in each hierarchy, inside this process's own, so that its limits still hold. */
function makeCgroups(name) {
  const own = lines('/proc/self/cgroup').map((line) => line.split(':'));
  const mounts = lines('/proc/mounts').map((line) => line.split(' '));
  return mounts.flatMap(([, place, type, options]) => {
    if (!type.startsWith('cgroup') || !place.startsWith('/sys/fs/cgroup')) return [];
    const isIts = ([, controllers]) =>
      type === 'cgroup2' ? !controllers : options.split(',').includes(controllers.split(',')[0]);
    const parent = join(place, own.find(isIts)[2]);
    mkdirSync(join(parent, name));
    for (const file of ['cpuset.cpus', 'cpuset.mems'])
      if (type === 'cgroup' && existsSync(join(parent, file)))
        writeFileSync(join(parent, name, file), readFileSync(join(parent, file)));
    return [join(parent, name)];
  });
}

function removeCgroup(folder) {
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) removeCgroup(join(folder, entry.name));
  rmdirSync(folder);
}

/** `start(command, env)` spawns inside it, in `folder`. `stop` leaves no process, mount, namespace or cgroup. */
export async function startSandbox(folder) {
  const cgroups = makeCgroups(basename(folder));
  const JOIN = 'while [ "$1" != -- ]; do echo $$ >"$1/cgroup.procs"; shift; done; shift; exec "$@"';
  const inCgroups = (command, env = {}) =>
    spawn('sh', ['-ec', JOIN, 'sh', ...cgroups, '--', ...command], {
      env: { PATH: process.env.PATH, HOME: folder, ...env },
    });

  const init = inCgroups(['unshare', ...NAMESPACES, '--fork', '--kill-child', '--mount-proc', 'sh', INIT]);
  const exited = once(init, 'exit');
  async function stop() {
    init.stdin.destroy();
    await exited;
    // A cgroup is busy until the last of its processes has gone.
    for (const cgroup of cgroups) await vi.waitFor(() => removeCgroup(cgroup), 10_000);
  }
  const complaint = text(init.stderr);
  if (!(await Promise.race([once(init.stdout, 'data'), exited.then(() => false)]))) {
    await stop();
    throw new Error(`the sandbox did not start: ${await complaint}`);
  }

  // `unshare` is in all of the namespaces but that of processes, which only its children enter.
  const entering = [...NAMESPACES.filter((each) => each !== '--pid'), `--pid=/proc/${init.pid}/ns/pid_for_children`];
  const start = (command, env?) =>
    inCgroups(['nsenter', `--target=${init.pid}`, ...entering, 'env', `--chdir=${folder}`, ...command], env);

  /** Runs a script to its end. Resolves to its output, or rejects with that and its complaints. */
  async function sh(script, env?) {
    const child = start(['sh', '-ec', script], env);
    child.stdin.end();
    const [output, complaint, [code]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'exit'),
    ]);
    if (code !== 0) throw new Error(`${script} ended with ${code}: ${complaint}${output}`);
    return output;
  }
  return { pid: init.pid, start, sh, stop };
}
