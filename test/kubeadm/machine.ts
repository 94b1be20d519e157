// A sandbox that is set up as kubeadm expects a machine to be: containerd runs, and a kubelet waits for its files.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { sandboxKubelet, startSandbox } from '../support/node-sandbox.ts';
import { scratchFolder } from '../support/server.ts';
import { REPOSITORY, stepsOf } from './manual.ts';

/** In place of a load balancer, this name has every machine's address. A client tries one after the other. */
const ENDPOINT = 'control-plane';
const addressOf = (number) => `192.0.2.${number}`;

/** What kubeadm's unit for systemd does. */
const KUBELET = `while sleep 0.5; do
  [ -e /var/lib/kubelet/config.yaml ] && [ -e /var/lib/kubelet/kubeadm-flags.env ] || continue
  . /var/lib/kubelet/kubeadm-flags.env
  kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf \\
    --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS &
  echo $! >kubelet.pid
  wait
done >kubelet.log 2>&1`;

/** All that the tests add to the manual's commands, since they cannot choose the machine's kernel or swap. */
const KUBEADM = `kubeadm() {
  case "$1 $2 $3" in
    *phase*) ;;
    init* | join* | 'upgrade apply'*) set -- "$@" --ignore-preflight-errors=SystemVerification,Swap ;;
  esac
  command kubeadm "$@"
}`;

const configuration = (number, pause) => ({
  hosts: `127.0.0.1 localhost\n${[1, 2].map((each) => `${addressOf(each)} node-${each} ${ENDPOINT}\n`).join('')}`,
  'containerd.toml': `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${pause}"
restrict_oom_score_adj = true
disable_apparmor = true
cni.bin_dir = "/usr/lib/cni"
`,
  'pods.conflist': JSON.stringify({
    cniVersion: '0.4.0',
    name: 'pods',
    plugins: [{ type: 'ptp', ipam: { type: 'host-local', subnet: `10.244.${number}.0/24` } }],
  }),
  'kubeletconfiguration+merge.json': JSON.stringify(sandboxKubelet()),
});

const SET_UP = `hostname "$NODE"
rm -rf /etc/hosts /etc/resolv.conf /etc/kubernetes /etc/cni
mkdir -p /etc/kubernetes/patches /etc/cni/net.d bin
cp hosts /etc/
touch /etc/resolv.conf
cp pods.conflist /etc/cni/net.d/
cp kubeletconfiguration+merge.json /etc/kubernetes/patches/
ln -s "$REPOSITORY/deploy" deploy
echo 1 >/proc/sys/net/ipv4/ip_forward`;

const LOGS = `tail -n 15 kubelet.log containerd.log /var/log/pods/*/*/*.log | cut -c 1-400`;

async function startMachine(number, images) {
  const [folder, name] = [scratchFolder(), `node-${number}`];
  for (const [file, content] of Object.entries(configuration(number, images.pause)))
    writeFileSync(join(folder, file), content);
  const sandbox = await startSandbox(folder);
  onTestFinished(async ({ task }) => {
    try {
      if (task.result?.state === 'fail') console.error(`The logs of ${name}:\n${await sandbox.sh(LOGS)}`);
    } finally {
      await sandbox.stop();
    }
  });

  const env = { PATH: `${folder}/bin:${process.env.PATH}`, KUBECONFIG: '/etc/kubernetes/admin.conf', ENDPOINT };
  const sh = (script, more = {}) => sandbox.sh(`${KUBEADM}\n${script}`, { ...env, ...more });
  const until = (script, more = {}) => vi.waitFor(() => sh(script, more), { timeout: 120_000, interval: 500 });
  await sh(SET_UP, { NODE: name, REPOSITORY });
  sandbox.start(['sh', '-c', 'exec containerd --config=containerd.toml >containerd.log 2>&1'], env);
  sandbox.start(['sh', '-c', KUBELET], env);
  await until('ctr version');

  return {
    name,
    folder,
    address: addressOf(number),
    pid: sandbox.pid,
    start: (command) => sandbox.start(command, env),
    sh,
    until,
    /** Runs every command under a heading of docs/kubeadm.md. */
    follow: (heading, more = {}) => sh(stepsOf('kubeadm.md', heading).join('\n'), more),
    /** Loads a version's images and programs, and sets the manual's variables. A running kubelet stays as it is. */
    async install({ version, image, folder: archives, programs }) {
      Object.assign(env, { VERSION: version, IMAGE: image });
      const [, load] = stepsOf('image.md', 'Without a registry');
      await sh(
        `ln -sf "$PROGRAMS/kubeadm" "$PROGRAMS/kubelet" bin/
        cd "$ARCHIVES"
        for each in *.image; do ctr --namespace k8s.io images import "$each"; done
        ${load}`,
        { PROGRAMS: programs, ARCHIVES: archives },
      );
    },
    restartKubelet: () => sh('kill "$(cat kubelet.pid)"'),
  };
}

/** Two machines with nothing installed, whose only network is a cable between them. */
export async function startMachines(images) {
  const machines = [await startMachine(1, images), await startMachine(2, images)];
  const [one, other] = machines.map(({ pid }) => ['name', 'eth0', 'netns', String(pid)]);
  execFileSync('ip', ['link', 'add', ...one, 'type', 'veth', 'peer', ...other]);
  for (const { sh, address } of machines)
    await sh('ip address add "$OWN/24" dev eth0; ip link set eth0 up; ip route add default dev eth0', { OWN: address });
  return machines;
}
