import { CredentialError } from '../contracts/tokens.ts';
import type { User } from '../contracts/user.ts';
import { type Name, valuesOf } from '../machinery/x509/name.ts';
import type { Features } from '../releases/features.ts';
import { type Authenticator, withAuthenticated } from './authenticator.ts';
import type { CertificateAuthority, Peer } from './certificate-authority.ts';

export const CREDENTIAL_ID = 'authentication.kubernetes.io/credential-id';

const UID_ATTRIBUTE = '1.3.6.1.4.1.57683.2';

function uidOf({ attributes }: Name): string | undefined {
  const [uid, ...more] = valuesOf(attributes, UID_ATTRIBUTE);
  if (more.length > 0) throw new CredentialError('expected 1 UID, but found multiple');
  if (uid === '') throw new CredentialError('UID cannot be an empty string');
  return uid;
}

/** The common name is the user, and the organizations are the groups. */
export function clientCertificate(authority: CertificateAuthority, features: Features): Authenticator {
  const users = new WeakMap<Peer, User>();
  return ({ socket }) => {
    const peer = authority.peerOf(socket);
    if (!peer?.subject.commonName) return undefined;
    let user = users.get(peer);
    if (!user) {
      const { subject, fingerprint } = peer;
      user = {
        name: subject.commonName,
        uid: features.has('AllowParsingUserUIDFromCertAuth') ? uidOf(subject) : undefined,
        groups: withAuthenticated(subject.organizations),
        extra: features.has('CertificateCredentialId') ? { [CREDENTIAL_ID]: [`X509SHA256=${fingerprint}`] } : undefined,
      };
      users.set(peer, user);
    }
    return user;
  };
}
