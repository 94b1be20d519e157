import { StartError } from '../../machinery/errors/start-error.ts';
import type { OidcOptions, Options } from '../options.ts';
import type { Source } from '../read-source.ts';
import {
  boolean,
  choice,
  duration,
  type FlagValues,
  flagType,
  list,
  optionalFile,
  repeated,
  required,
  text,
} from './pflag.ts';

const pairs = flagType<[string, string][]>('key=value', (value, earlier = []) => {
  const [, key, given = ''] = /^([^=]+)=(.*)$/s.exec(value) ?? [];
  if (!key) throw new Error('it must be KEY=VALUE');
  return [...earlier, [key.trim(), given.trim()]];
});

const httpsUrl = flagType('url', (value) => {
  if (value && !(value.startsWith('https://') && URL.canParse(value))) throw new Error('it must be an https URL');
  return value;
});

export const AUTHENTICATION_FLAGS = {
  'anonymous-auth': boolean(
    'Treat requests with no credential as system:anonymous. On by default, but never with the mode AlwaysAllow.',
  ),
  'authentication-config': text('An AuthenticationConfiguration: OpenID providers, and limits on anonymous requests.'),
  'token-auth-file': text('Tokens that never expire, in lines of token,user,uid,"group,group".'),
  'client-ca-file': text('The CAs whose client certificates name a user and groups.'),
  'enable-bootstrap-token-auth': boolean('Accept the bootstrap tokens that are Secrets in kube-system.', 'false'),
  'requestheader-client-ca-file': text('The CAs of front proxies, whose headers then name the user.'),
  'requestheader-allowed-names': list('The common names that a front proxy may have. Empty allows any.', ''),
  'requestheader-username-headers': list('The headers in which a front proxy names the user.', ''),
  'requestheader-uid-headers': list("The headers in which a front proxy gives the user's uid.", ''),
  'requestheader-group-headers': list("The headers in which a front proxy names the user's groups.", ''),
  'requestheader-extra-headers-prefix': list(
    'What the headers begin with in which a front proxy says more of the user.',
    '',
  ),
  'api-audiences': list('The audiences for which a token is accepted here. By default the issuers.'),
  'service-account-issuer': repeated(
    'The issuer of service account tokens. If repeated, the first issues and all are accepted.',
  ),
  'service-account-signing-key-file': text('The private key that signs service account tokens.'),
  'service-account-signing-endpoint': text(
    'The Unix socket of a program that holds the keys and signs in their place.',
  ),
  'service-account-key-file': repeated('Keys that verify service account tokens. By default --tls-private-key-file.'),
  'service-account-max-token-expiration': duration('The longest life that a token is given. 0 is no limit.', '0s'),
  'service-account-extend-token-expiration': boolean("Let pods' projected tokens live for a year.", 'true'),
  'service-account-lookup': boolean('Accept a legacy token only while its Secret and its account exist.', 'true'),
  'service-account-jwks-uri': httpsUrl('Where others are told to fetch the keys that verify service account tokens.'),
  'authentication-token-webhook-config-file': text('A kubeconfig that names a webhook which reviews tokens.'),
  'authentication-token-webhook-version': choice('v1', 'v1beta1')('The version of its TokenReviews.', 'v1beta1'),
  'authentication-token-webhook-cache-ttl': duration('How long its answers are remembered.', '2m0s'),
  'oidc-issuer-url': text('The OpenID provider whose ID tokens are accepted.'),
  'oidc-client-id': text('The audience that an ID token must have.'),
  'oidc-ca-file': text("The CAs of the provider's certificate. By default the system's."),
  'oidc-signing-algs': list('The algorithms that may sign an ID token. By default RS256.'),
  'oidc-username-claim': text('The claim that names the user. By default sub.'),
  'oidc-username-prefix': text(
    'What user names begin with; - is nothing. By default the issuer and #, except for the claim email.',
  ),
  'oidc-groups-claim': text("The claim that names the user's groups."),
  'oidc-groups-prefix': text('What the names of groups begin with.'),
  'oidc-required-claim': pairs('A claim that an ID token must have, with its value. It can be repeated.'),
};

type Flags = FlagValues<typeof AUTHENTICATION_FLAGS>;

export function authenticationFromFlags(flags: Flags, servingKey: Source): Options['authentication'] {
  const frontProxyCa = optionalFile(flags['requestheader-client-ca-file']);
  const kubeconfig = optionalFile(flags['authentication-token-webhook-config-file']);
  const signerSocket = flags['service-account-signing-endpoint'];
  if (signerSocket && (flags['service-account-signing-key-file'] || flags['service-account-key-file']))
    throw new StartError(
      '--service-account-signing-endpoint cannot be given with --service-account-signing-key-file or --service-account-key-file',
    );
  return {
    anonymous: flags['anonymous-auth'],
    configuration: optionalFile(flags['authentication-config']),
    oidc: oidcFromFlags(flags),
    tokenFile: optionalFile(flags['token-auth-file']),
    tokenWebhook: kubeconfig && {
      kubeconfig,
      version: flags['authentication-token-webhook-version'],
      cacheMs: flags['authentication-token-webhook-cache-ttl'],
    },
    clientCa: optionalFile(flags['client-ca-file']),
    frontProxy: frontProxyCa && {
      ca: frontProxyCa,
      allowedNames: flags['requestheader-allowed-names'],
      usernameHeaders: flags['requestheader-username-headers'],
      uidHeaders: flags['requestheader-uid-headers'],
      groupHeaders: flags['requestheader-group-headers'],
      extraPrefixes: flags['requestheader-extra-headers-prefix'],
    },
    bootstrapTokens: flags['enable-bootstrap-token-auth'],
    audiences: flags['api-audiences']?.length ? flags['api-audiences'] : undefined,
    serviceAccounts: {
      issuers: required(flags, 'service-account-issuer'),
      signerSocket,
      signingKey: signerSocket ? { text: '' } : { path: required(flags, 'service-account-signing-key-file') },
      verifyingKeys: flags['service-account-key-file']?.map((path) => ({ path })) ?? [servingKey],
      maxSeconds: flags['service-account-max-token-expiration'] / 1000,
      extendsProjected: flags['service-account-extend-token-expiration'],
      lookup: flags['service-account-lookup'],
      jwksUri: flags['service-account-jwks-uri'] || undefined,
    },
  };
}

function oidcFromFlags(flags: Flags): OidcOptions | undefined {
  const given = Object.entries(flags).find(([name, value]) => name.startsWith('oidc-') && value !== '')?.[0];
  if (!given) return undefined;
  const { 'oidc-username-claim': usernameClaim = 'sub', 'oidc-signing-algs': algorithms } = flags;
  if (!usernameClaim) throw new StartError('--oidc-username-claim must not be empty');
  return {
    issuerUrl: required(flags, 'oidc-issuer-url', ` with --${given}`),
    clientId: required(flags, 'oidc-client-id', ` with --${given}`),
    ca: optionalFile(flags['oidc-ca-file']),
    algorithms: algorithms?.length ? algorithms : ['RS256'],
    usernameClaim,
    usernamePrefix: flags['oidc-username-prefix'],
    groupsClaim: flags['oidc-groups-claim'],
    groupsPrefix: flags['oidc-groups-prefix'],
    requiredClaims: flags['oidc-required-claim'] ?? [],
  };
}
