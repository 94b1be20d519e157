import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { keelson, Subject } from '../../bench/subject.ts';
import { cached, must, Program } from '../support/programs.ts';
import type { Result, Server, Suite } from '../support/suite.ts';

/** With it, a server closes an anonymous client's connection after one request, which hides most faults. */
const FLAGS = ['--feature-gates=UnauthenticatedHTTP2DOSMitigation=false'];

/** No XML parser can read the report, since h2spec does not escape its messages. */
function resultsOf(report: string): Result[] {
  const cases = report.matchAll(/<testcase package="(.*?)" classname="(.*?)".*?>(.*?)<\/testcase>/gs);
  return [...cases]
    .filter(([, , , body]) => !body?.includes('<skipped'))
    .map(([, section, title, body]) => ({ name: `${section} ${title}`, failure: body?.trim() || undefined }));
}

async function run(server: Server): Promise<Result[]> {
  const built = await cached(import.meta.dirname, 'go.mod', (folder) =>
    must(['go', 'build', '-o', folder, 'tool'], { cwd: import.meta.dirname }),
  );
  const choice = server === 'keelson' ? keelson() : { command: ['kube-apiserver'], onEtcd: true };
  return Subject.run({ ...choice, flags: FLAGS }, async ({ url, folder }) => {
    const { hostname, port } = new URL(url);
    const report = join(folder, 'report.xml');
    const target = ['--tls', '--insecure', `--host=${hostname}`, `--port=${port}`, '--path=/version'];
    const program = new Program([join(built, 'h2spec'), ...target, '--strict', `--junit-report=${report}`]);
    await program.ended;
    return resultsOf(await readFile(report, 'utf8').catch(() => Promise.reject(new Error(program.lastOutput))));
  });
}

export const h2spec: Suite = {
  floor: 141,
  failsOnReference: [
    'http2/4.2 Sends a large size HEADERS frame that exceeds the SETTINGS_MAX_FRAME_SIZE',
    'http2/6.5.3 Sends multiple values of SETTINGS_INITIAL_WINDOW_SIZE',
    'http2/6.9.1 Sends multiple WINDOW_UPDATE frames increasing the flow control window to above 2^31-1 on a stream',
    'http2/8.1.2.2 Sends a HEADERS frame that contains the connection-specific header field',
    'http2/8.1.2.2 Sends a HEADERS frame that contains the TE header field with any value other than &#34;trailers&#34;',
  ],
  run,
};
