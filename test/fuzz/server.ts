// A real server, whose connections are in memory and which dials nothing.

import { setMaxListeners } from 'node:events';
import { optionsOver } from '../../src/local/local-options.ts';
import { Http2Client } from '../../src/net/http2/client.ts';
import { startServer } from '../../src/server/server.ts';
import { buildServing } from '../../src/server/serving.ts';
import { sharedPki } from '../../src/testing/shared-setup.ts';
import { socketPair } from './sockets.ts';

/** The tokens are `admin`, and `user` for one who has no rights until `grant` gives some. */
const TOKENS = 'admin,admin,1,system:masters\nuser,user,2\n';
const EXPECTED_ERRORS = ['Unable to authenticate the request'];

export async function startFuzzedServer() {
  const faults = [];
  const error = (message, fields) => EXPECTED_ERRORS.includes(message) || faults.push(`${message}: ${fields?.err}`);
  const log = { info() {}, warn() {}, error };
  const usual = optionsOver(['--housekeeping=false'], (await sharedPki()).sourceOf, () => log);
  const options = {
    ...usual,
    authentication: { ...usual.authentication, tokenFile: { text: TOKENS } },
  };
  const server = await startServer(options);
  server.core.egress.direct.open = () => Promise.reject(new Error('nothing is dialled'));
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const parts = { health: [], stopping: stopping.signal, ownAddress: () => '127.0.0.1:443' };
  const { listener, close } = await buildServing(options, server.core, parts);

  function connect(alpnProtocol) {
    const [ours, theirs] = socketPair();
    listener.accept(Object.assign(theirs, { alpnProtocol }));
    return ours;
  }

  /** Throws if the server has logged an error, as it does for whatever it did not expect to be thrown. */
  function check() {
    if (faults.length > 0) throw new Error(faults.splice(0).join('\n'));
  }

  const client = new Http2Client(connect('h2'));
  async function request(method, path, body?, headers = {}) {
    const head = { ':method': method, ':scheme': 'https', ':path': path, authorization: 'Bearer admin', ...headers };
    const chunks = [];
    let status = 0;
    const fault = await new Promise((onClose) => {
      const onHeaders = (list) => (status ||= Number(list[1]));
      const onData = (data) => stream.consumed(chunks[chunks.push(data) - 1].length);
      const stream = client.request(head, { onHeaders, onData, onClose });
      stream.write(body ?? Buffer.alloc(0), true);
    });
    check();
    if (status === 0 || (fault && status < 400)) throw new Error(`${method} ${path.slice(0, 200)}: ${fault}`);
    return { status, bytes: Buffer.concat(chunks) };
  }

  /** For set-up. */
  async function create(path, object) {
    const { status, bytes } = await request('POST', path, Buffer.from(JSON.stringify(object)));
    if (status !== 201) throw new Error(`${path}: ${bytes}`);
  }

  return {
    core: server.core,
    connect,
    check,
    request,
    create,
    async grant(rule) {
      const [metadata, rbac] = [{ name: 'user' }, '/apis/rbac.authorization.k8s.io/v1'];
      await create(`${rbac}/clusterroles`, { metadata, rules: [rule] });
      const [roleRef, subjects] = [{ kind: 'ClusterRole', name: 'user' }, [{ kind: 'User', name: 'user' }]];
      await create(`${rbac}/clusterrolebindings`, { metadata, roleRef, subjects });
    },
    async stop() {
      client.destroy();
      stopping.abort();
      await Promise.all([close(0), server.stop(0)]);
    },
  };
}
