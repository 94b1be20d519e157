// The real Prometheus, from the PATH.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { pki, scratchFolder } from './server.ts';

const lacks = (program) => !process.env.KEELSON_NO_SKIP && spawnSync(program, ['--version']).status !== 0;
export const lacksPrometheus = () => lacks('prometheus');
export const lacksPromtool = () => lacks('promtool');

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Scrapes `api` as the job `apiserver`, and evaluates the rule `groups`, until the test ends. */
export async function startPrometheus(api, groups = [], scrapeSeconds = 1) {
  const cwd = scratchFolder();
  const files = {
    ...pki.files,
    'rules.json': JSON.stringify({ groups }),
    'prometheus.yml': JSON.stringify({
      global: { scrape_interval: `${scrapeSeconds}s`, evaluation_interval: '1s' },
      rule_files: ['rules.json'],
      scrape_configs: [
        {
          job_name: 'apiserver',
          scheme: 'https',
          tls_config: { ca_file: 'ca.crt', cert_file: 'admin.crt', key_file: 'admin.key' },
          static_configs: [{ targets: [`127.0.0.1:${api.port}`] }],
        },
      ],
    }),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const address = `127.0.0.1:${await freePort()}`;
  const args = ['--config.file=prometheus.yml', `--web.listen-address=${address}`, '--log.level=error'];
  const child = spawn('prometheus', args, { cwd, stdio: 'inherit' });
  await once(child, 'spawn');
  const exited = once(child, 'exit');
  onTestFinished(async () => {
    child.kill();
    await exited;
  });

  /** Resolves to the values of an expression's series. Rejects until Prometheus has started. */
  return async (query) => {
    const answer = await (await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`)).json();
    if (answer.error) throw new Error(answer.error);
    return answer.data.result.map(({ value }) => Number(value[1]));
  };
}
