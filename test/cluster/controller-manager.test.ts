import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { kubeconfigOf } from '../../src/local/local-cluster.ts';
import { restartable, startEtcd } from '../support/etcd.ts';
import { build, hasOneWay, STEPS, sampleGraphs, stateOf } from '../support/owner-graphs.ts';
import { pki, scratchFolder, startTestServer } from '../support/server.ts';
import { serverProcess } from '../support/server-process.ts';

const apiServer = process.env.KEELSON_KUBE_APISERVER;
const SEED = Number(process.env.KEELSON_SEED ?? 1);

async function reference() {
  const flags = [
    `--etcd-servers=${(await startEtcd()).urls}`,
    '--advertise-address=192.0.2.1',
    '--service-cluster-ip-range=127.96.0.0/24',
  ];
  const server = await serverProcess(apiServer, flags);
  const kubeconfig = join(scratchFolder(), 'kubeconfig');
  writeFileSync(
    kubeconfig,
    kubeconfigOf(server.port, pki.files['ca.crt'], {
      certificate: pki.files['admin.crt'],
      key: pki.files['admin.key'],
    }),
  );
  restartable(join(dirname(apiServer), 'kube-controller-manager'), [
    ...[
      `--kubeconfig=${kubeconfig}`,
      '--leader-elect=false',
      '--secure-port=0',
      '--kube-api-qps=1000',
      '--kube-api-burst=1000',
    ],
    '--controllers=garbagecollector,namespace,serviceaccount,root-ca-cert-publisher',
  ]);
  return server.client();
}

async function quietState(api, graphs) {
  for (
    let [before, now] = [undefined, await stateOf(api, graphs)];
    ;
    [before, now] = [now, await stateOf(api, graphs)]
  ) {
    if (String(before) === String(now)) return now;
    await sleep(300);
  }
}

test.skipIf(!apiServer)(
  'graphs of owners end as they do under the controller manager',
  { timeout: 300_000 },
  async () => {
    const ours = await startTestServer({ change: (options) => ({ ...options, housekeeping: true }) });
    onTestFinished(() => ours.stop());
    const theirs = await reference();
    const graphs = sampleGraphs(SEED, 40);
    const sizes = [];
    for (const step of [build, ...STEPS]) {
      await Promise.all([ours, theirs].flatMap((api) => graphs.map((graph) => step(api, graph))));
      const compared = step === build || step === STEPS.at(-1) ? graphs : graphs.filter(hasOneWay);
      const state = await quietState(ours, compared);
      await vi.waitFor(async () => expect(await quietState(theirs, compared)).toEqual(state), {
        timeout: 60_000,
        interval: 500,
      });
      sizes.push(state.length);
    }
    expect(sizes.at(-1)).toBeLessThan(sizes[0] * 0.8);
  },
);
