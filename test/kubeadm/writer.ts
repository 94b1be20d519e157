// Runs on a node. Creates a ConfigMap through each given server, five times a second, and prints what became of each.
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const kubeconfig = readFileSync('/etc/kubernetes/admin.conf', 'utf8');
const [ca, cert, key] = ['certificate-authority', 'client-certificate', 'client-key'].map((field) =>
  Buffer.from(new RegExp(`${field}-data: (.*)`).exec(kubeconfig)[1], 'base64'),
);
const agent = new Agent({ ca, cert, key, keepAlive: true });

async function create(host, name) {
  const answer = await new Promise((resolve, reject) =>
    request(
      `https://${host}:6443/api/v1/namespaces/writes/configmaps`,
      { method: 'POST', agent, headers: { 'content-type': 'application/json' }, signal: AbortSignal.timeout(30_000) },
      resolve,
    )
      .on('error', reject)
      .end(JSON.stringify({ metadata: { name }, data: { name } })),
  );
  const body = await json(answer);
  if (answer.statusCode !== 201) throw new Error(`${answer.statusCode} ${body.message}`);
  return body.metadata;
}

await Promise.all(
  process.argv.slice(2).map(async (server) => {
    for (let count = 0; ; count++) {
      const name = `${server}-${count}`;
      const outcome = await create(server, name).then(
        ({ uid, resourceVersion }) => ({ uid, resourceVersion }),
        (error) => ({ failure: error.code ?? error.message }),
      );
      console.log(JSON.stringify({ server, name, ...outcome }));
      await sleep(200);
    }
  }),
);
