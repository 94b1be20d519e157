import type { ClusterTrustBundle } from '#catalog/types/certificates.v1beta1.ts';
import { dnsSubdomain } from '../../machinery/validation/formats.ts';
import { nameLike } from '../../machinery/validation/metadata.ts';
import { nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { inTurns } from '../../turns/in-turns.ts';

const subdomainName = nameLike(dnsSubdomain);

export const trustBundles: ResourceDefinition = defineResource<ClusterTrustBundle>(
  'certificates.k8s.io/v1beta1',
  'clustertrustbundles',
  {
    requiresVersion: true,
    recheckMetadata: 'both',
    // A name begins with its signer's, so that nobody can take the name of another signer's bundle.
    nameOf:
      ({ spec: { signerName } }) =>
      (name, isPrefix) => {
        if (!signerName)
          return name.includes(':')
            ? ['ClusterTrustBundle without signer name must not have ":" in its name']
            : subdomainName(name, isPrefix);
        const prefix = `${signerName.replaceAll('/', ':')}:`;
        return name.startsWith(prefix)
          ? subdomainName(name.slice(prefix.length), isPrefix)
          : [`ClusterTrustBundle for signerName ${signerName} must be named with prefix ${prefix}`];
      },
    async validate({ spec: { signerName = '', trustBundle } }, check, old, { context }) {
      const { checkSignerName } = await import('./signing-request-validation.ts');
      const { checkTrustAnchors } = await import('./trust-anchors.ts');
      if (signerName) checkSignerName(signerName, check.at('spec.signerName'));
      if (trustBundle !== old?.spec.trustBundle)
        await inTurns(context, checkTrustAnchors(trustBundle, check.at('spec.trustBundle')));
      if (old) check.at('spec.signerName').immutable(signerName, old.spec.signerName ?? '');
    },
    fields: { 'spec.signerName': ({ spec }) => spec.signerName ?? '' },
    columns: [nameColumn, textColumn('SignerName', ({ spec }) => spec.signerName || '<none>')],
  },
);
