// The certificates that the other end of a connection has sent. Node has two ways to get them, and both are flawed:
// - `getPeerCertificate` gives the one chain that OpenSSL makes of them, and drops some that come out of order;
// - `getPeerX509Certificate` gives them all, but only once, and never frees the intermediates.
// So the second is asked once for each distinct chain, and for no more than a fixed number of bytes in a process.
// Whatever comes of that is only a list of candidates: each is verified before it counts.
import type { DetailedPeerCertificate, TLSSocket } from 'node:tls';
import { type Certificate, parseCertificate } from '../../machinery/x509/certificate.ts';
import { X509Error } from '../../machinery/x509/der.ts';

/** A larger key costs too much to check a signature with. */
const MAX_RSA_BITS = 8192;

const sentWithChain = new Map<string, Buffer[]>();
let bytesLeft = 4 << 20;

const ofSocket = new WeakMap<TLSSocket, readonly Buffer[]>();

function linkedChain(socket: TLSSocket): DetailedPeerCertificate[] {
  const chain = new Set<DetailedPeerCertificate>();
  // A root is its own issuer.
  for (let link = socket.getPeerCertificate(true); link?.raw && !chain.has(link); link = link.issuerCertificate)
    chain.add(link);
  return [...chain];
}

function readSent(socket: TLSSocket): Buffer[] {
  const linked = linkedChain(socket);
  if (linked.length === 0) return [];
  const id = linked.map(({ fingerprint256 }) => fingerprint256).join();
  const known = sentWithChain.get(id);
  if (known || bytesLeft <= 0) return known ?? linked.map(({ raw }) => raw);

  const sent: Buffer[] = [];
  for (let each = socket.getPeerX509Certificate(); each; each = each.issuerCertificate) sent.push(each.raw);
  if (sent.length > 1) {
    sentWithChain.set(id, sent);
    bytesLeft -= sent.reduce((bytes, { length }) => bytes + length, 0);
  }
  return sent;
}

/** The peer's own comes first. Throws an X509Error if one is malformed. */
export function peerCertificates(socket: TLSSocket): Certificate[] {
  const sent = ofSocket.get(socket) ?? readSent(socket);
  ofSocket.set(socket, sent);
  const certificates = sent.map(parseCertificate);
  if (certificates.some(({ key }) => (key.rsa?.bits ?? 0) > MAX_RSA_BITS))
    throw new X509Error(`tls: peer sent certificate containing RSA key larger than ${MAX_RSA_BITS} bits`);
  return certificates;
}
