import { type Authorizer, accessTo } from '../contracts/authorizer.ts';
import type { Context } from '../contracts/context.ts';
import type { User } from '../contracts/user.ts';

export type SignerVerb = 'approve' | 'sign' | 'attest';

/** A permission names one signer, or with `example.com/*` all those of a domain. */
export async function mayActForSigner(
  authorizer: Authorizer,
  { user, context }: { user: User; context: Context },
  verb: SignerVerb,
  signer: string,
): Promise<boolean> {
  for (const name of [signer, `${signer.split('/')[0]}/*`]) {
    const access = accessTo({ verb, group: 'certificates.k8s.io', version: '*', resource: 'signers', name });
    if ((await authorizer.authorize(user, access, context)).verdict === 'allow') return true;
  }
  return false;
}
