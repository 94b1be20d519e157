// What differs between releases in the handler chain, custom resources, policies and CEL.
import type { FeatureRow } from './row.ts';

export const SERVER_ROWS = {
  // Kubernetes' feature gates.
  APIResponseCompression: { on: '1.28', switchable: true },
  APIServerIdentity: { on: '1.28', switchable: true },
  AdmissionWebhookMatchConditions: { on: '1.28', switchable: true },
  AggregatedDiscoveryEndpoint: { on: '1.28', switchable: true },
  AggregatedDiscoveryRemoveBetaType: { on: '1.33', switchable: true },
  AllowParsingUserUIDFromCertAuth: { on: '1.33', switchable: true },
  AnonymousAuthConfigurableEndpoints: { on: '1.32', switchable: true },
  AuthorizeWithSelectors: { on: '1.32', switchable: true },
  CRDValidationRatcheting: { on: '1.30', switchable: true },
  CustomResourceFieldSelectors: { on: '1.31', switchable: true },
  MutatingAdmissionPolicy: { switchable: true },
  OpenAPIEnums: { on: '1.28', switchable: true },
  RemoteRequestHeaderUID: { on: '1.33', switchable: true },
  RetryGenerateName: { on: '1.31', switchable: true },
  StorageVersionHash: { on: '1.28', switchable: true },
  StructuredAuthenticationConfiguration: { on: '1.30', switchable: true },
  StructuredAuthorizationConfiguration: { on: '1.30', switchable: true },
  UnauthenticatedHTTP2DOSMitigation: { on: '1.29', switchable: true },
  UserNamespacesPodSecurityStandards: { switchable: true },
  ValidatingAdmissionPolicy: { on: '1.30', switchable: true },
  WatchList: { on: '1.32', offIn: ['1.33'], switchable: true },

  // Changes that had no gate. The names are keelson's own. A `Cel` row is the first release
  // that takes new expressions with it.
  AggregatedDiscoveryV2: { on: '1.30' },
  CelFormats: { on: '1.32' },
  CelNetwork: { on: '1.31' },
  CelOptionals: { on: '1.29' },
  CelSemver: { on: '1.34' },
  CelSets: { on: '1.30' },
  CelTwoVariables: { on: '1.33' },
  CertificateCredentialId: { on: '1.32' },
  EmulatedVersionInfo: { on: '1.33' },
  InitialEventsBlueprintRemoved: { on: '1.34' },
  ListVersionBadRequest: { on: '1.33' },
  StatusDetailsMarkedAsList: { on: '1.30' },
} as const satisfies Record<string, FeatureRow>;
