import type { User } from '../contracts/user.ts';
import { type Authenticator, withAuthenticated } from './authenticator.ts';
import type { CertificateAuthority, Peer } from './certificate-authority.ts';

export const CREDENTIAL_ID = 'authentication.kubernetes.io/credential-id';

/** The common name is the user, and the organizations are the groups. */
export function clientCertificate(authority: CertificateAuthority, features: ReadonlySet<string>): Authenticator {
  const users = new WeakMap<Peer, User>();
  return ({ socket }) => {
    const peer = authority.peerOf(socket);
    if (!peer?.commonName) return undefined;
    let user = users.get(peer);
    if (!user) {
      const { commonName: name, uid, organizations, fingerprint } = peer;
      user = {
        name,
        uid: features.has('AllowParsingUserUIDFromCertAuth') ? uid : undefined,
        groups: withAuthenticated(organizations),
        extra: features.has('CertificateCredentialId') ? { [CREDENTIAL_ID]: [`X509SHA256=${fingerprint}`] } : undefined,
      };
      users.set(peer, user);
    }
    return user;
  };
}
