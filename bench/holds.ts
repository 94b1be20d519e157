// How long one request can keep the thread from a bystander.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from './client.ts';
import { claim, keelson, Subject } from './subject.ts';
import { type Input, prepare, worstInputs } from './worst-inputs.ts';

const PROMISED_MS = 250;

/** The answer is thrown away as it comes, so that it does not delay the bystander's. */
async function send(client: Client, { method, path, body, headers }: Input): Promise<number> {
  const stream = client.open(method, path, body, headers).resume();
  const [[head]] = await Promise.all([once(stream, 'response'), once(stream, 'end')]);
  return head[':status'];
}

/** The most processor time that the thread takes while one small get waits. A busy machine does not add to that. */
async function longestHold(subject: Subject, bystander: Client, work: Promise<unknown>): Promise<number> {
  let isOver = false;
  let longest = 0;
  void work.finally(() => (isOver = true)).catch(() => {});
  for (let before = subject.threadMs(), isLast = false; !isLast; await sleep(1)) {
    isLast = isOver;
    await bystander.must('GET', '/api/v1/namespaces/default');
    const now = subject.threadMs();
    longest = Math.max(longest, now - before);
    before = now;
  }
  return longest;
}

export function holds(onEtcd: boolean, only: string): Promise<void> {
  return Subject.run(keelson(onEtcd), async (subject) => {
    const [client, bystander] = [subject.connect(), subject.connect()];
    await prepare(client);
    let longest = 0;
    for (const [name, make] of Object.entries(worstInputs(client))) {
      if (!new RegExp(only).test(name)) continue;
      const input = await make();
      const before = subject.threadMs();
      const answering = send(client, input);
      const held = await longestHold(subject, bystander, answering);
      const [status, total] = [await answering, subject.threadMs() - before];
      console.log(`${held.toFixed(0).padStart(5)} ms held of ${total.toFixed(0).padStart(5)}: ${name}`);
      if (status !== input.status) claim(false, `it is answered with ${input.status}, not ${status}`);
      longest = Math.max(longest, held);
    }
    claim(longest <= PROMISED_MS, `no request holds the thread for over ${PROMISED_MS} ms`);
  });
}
