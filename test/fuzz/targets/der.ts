// Certificates and requests: read, and then verified. Most are signed again after the change, so that it counts.
import assert from 'node:assert/strict';
import { certificateRequestProblem } from '../../../src/kind-helpers/certificate-request.ts';
import { writePem } from '../../../src/machinery/pem.ts';
import { parseCertificate } from '../../../src/machinery/x509/certificate.ts';
import { X509Error } from '../../../src/machinery/x509/der.ts';
import { Pool } from '../../../src/machinery/x509/pool.ts';
import { parseRequest } from '../../../src/machinery/x509/request.ts';
import { verifyChain } from '../../../src/machinery/x509/verify.ts';
import { CHAINS, crowdedChain, DER, HOSTS, NOW, REQUESTS, signedAgain } from '../certificates.ts';
import { checkReason, refused } from '../faults.ts';
import { mutateBytes } from '../mutate.ts';
import { mutateTree, nodesIn } from '../tree.ts';

/** What TLS lets a peer send, and what a request can hold. */
const [MOST_IN_CHAIN, MOST_IN_REQUEST] = [100 << 10, 1 << 20];

const donors = [...CHAINS.flat(), ...REQUESTS].flatMap(({ bytes }) => nodesIn(DER.read(bytes)));

function mutate(random, seed, most) {
  if (random.oneIn(8)) return mutateBytes(random, seed.bytes, most);
  if (random.oneIn(6)) return mutateTree(random, DER, seed.bytes, donors, most);
  return signedAgain(seed, (body) => mutateTree(random, DER, body, donors, most));
}

function verify({ chain, usage, host }) {
  const [leaf, ...others] = chain.map(parseCertificate);
  const roots = Pool.of(writePem({ type: 'CERTIFICATE', bytes: chain.at(-1) }));
  assert.ok(verifyChain(leaf, others, { roots, usage, host, now: NOW }) >= NOW);
  return true;
}

function checkRequest(bytes) {
  parseRequest(bytes);
  const problem = certificateRequestProblem(btoa(writePem({ type: 'CERTIFICATE REQUEST', bytes })));
  checkReason(problem ?? '');
  return problem === undefined;
}

export const start = () => ({
  draw(random) {
    if (random.oneIn(4)) return { request: mutate(random, random.pick(REQUESTS), MOST_IN_REQUEST) };
    if (random.oneIn(500)) return { chain: crowdedChain(random, MOST_IN_CHAIN), usage: 'client' };
    const seeds = random.pick(CHAINS);
    const changed = [random.below(seeds.length), ...random.some(1, () => random.below(seeds.length))];
    const chain = seeds.map((seed, at) => (changed.includes(at) ? mutate(random, seed, MOST_IN_CHAIN) : seed.bytes));
    if (random.oneIn(50)) chain.splice(1, 0, ...random.some(150, () => mutate(random, seeds[1] ?? seeds[0], 100)));
    const isServer = random.oneIn(2);
    return { chain, usage: isServer ? 'server' : 'client', host: isServer ? random.pick(HOSTS) : undefined };
  },
  run(input) {
    try {
      return input.request ? checkRequest(input.request) : verify(input);
    } catch (error) {
      return refused(error, X509Error);
    }
  },
});
