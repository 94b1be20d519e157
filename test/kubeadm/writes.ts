// Keeps writer.ts running, and compares what it was told with what the servers hold.
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, vi } from 'vitest';

const WRITER = [
  process.execPath,
  '--import',
  join(import.meta.dirname, '../../node_modules/tsx/dist/loader.mjs'),
  join(import.meta.dirname, 'writer.ts'),
];

export async function keepWriting(nodes) {
  const [first] = nodes;
  await first.sh('kubectl create namespace writes');
  const writer = first.start([...WRITER, ...nodes.map(({ name }) => name)]);
  writer.stderr.pipe(process.stderr);
  const attempts = [];
  createInterface({ input: writer.stdout }).on('line', (line) => attempts.push(JSON.parse(line)));

  async function untilEachAcknowledges() {
    const from = attempts.length;
    const hasAcknowledged = ({ name }) => attempts.slice(from).some(({ server, uid }) => server === name && uid);
    await vi.waitFor(() => expect(nodes.map(hasAcknowledged)).not.toContain(false), { timeout: 120_000 });
  }

  async function expectNoneLost(node) {
    const acknowledged = attempts.filter(({ uid }) => uid);
    const path = '/api/v1/namespaces/writes/configmaps';
    const { items } = JSON.parse(await node.sh(`kubectl --server https://${node.name}:6443 get --raw ${path}`));
    const stored = new Map(items.map(({ metadata, data }) => [metadata.name, { ...metadata, content: data.name }]));
    const lost = acknowledged.filter(({ name, uid, resourceVersion }) => {
      const found = stored.get(name);
      return found?.uid !== uid || found.resourceVersion !== resourceVersion || found.content !== name;
    });
    expect(lost, `what ${node.name} lacks`).toEqual([]);
  }

  await untilEachAcknowledges();
  return {
    /** Runs a step, and then finds every write so far on every server. Resolves to the writes that failed meanwhile. */
    async through(title, step) {
      const from = attempts.length;
      await step();
      await untilEachAcknowledges();
      for (const node of nodes) await expectNoneLost(node);
      const failed = attempts.slice(from).filter(({ failure }) => failure);
      const causes = new Set(failed.map(({ server, failure }) => `${server} ${failure}`));
      const acknowledged = attempts.length - from - failed.length;
      console.log(`${title}: ${acknowledged} writes acknowledged, ${failed.length} failed`, [...causes]);
      return failed;
    },
  };
}
