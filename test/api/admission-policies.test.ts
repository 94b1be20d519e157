import { describe, expect, test } from 'vitest';
import { REGISTRATION, register, rule } from '../support/admission.ts';
import { testServer } from '../support/server.ts';

const api = testServer();
const MAPS = '/api/v1/namespaces/default/configmaps';
const tryMap = (data = {}, client = api) => client.post(`${MAPS}?dryRun=All`, { metadata: { name: 'a' }, data });
const matchConstraints = { resourceRules: [rule('configmaps')] };
const only = (expression, rest = {}) => ({ validations: [{ expression, ...rest }] });
const whyRefused = async (...args) => (await tryMap(...args)).body.message?.split('denied request: ')[1];

async function enforce(spec, binding = {}) {
  const metadata = { name: 'p' };
  await register(api, 'validatingadmissionpolicies', { metadata, spec: { matchConstraints, ...spec } });
  await register(api, 'validatingadmissionpolicybindings', {
    metadata,
    spec: { policyName: 'p', validationActions: ['Deny'], ...binding },
  });
}

async function userWho(name, rules) {
  const RBAC = '/apis/rbac.authorization.k8s.io/v1';
  await api.must.post(`${RBAC}/clusterroles`, { metadata: { name }, rules });
  await api.must.post(`${RBAC}/clusterrolebindings`, {
    metadata: { name },
    roleRef: { kind: 'ClusterRole', name },
    subjects: [{ kind: 'User', name }],
  });
  return api.asUser(name);
}

describe('a policy', () => {
  test('denies with its reason and a computed message', async () => {
    await enforce({
      variables: [
        { name: 'size', expression: 'int(object.data.size)' },
        { name: 'fits', expression: 'variables.size <= 5' },
        { name: 'unread', expression: '1 / 0' },
      ],
      ...only('variables.fits', {
        reason: 'Forbidden',
        messageExpression: 'string(variables.size) + " in " + namespaceObject.metadata.name',
      }),
    });
    expect((await tryMap({ size: '5' })).status).toBe(201);
    expect((await tryMap({ size: '6' })).body).toMatchObject({
      code: 403,
      message: `configmaps "a" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'p' denied request: 6 in default`,
    });
  });

  test('falls back to its plain message, and takes effect as soon as it is changed', async () => {
    await enforce(only('false', { message: 'plain', messageExpression: 'string(object.nothing)' }));
    expect(await whyRefused()).toBe('plain');
    await api.must.patch(`${REGISTRATION}/validatingadmissionpolicies/p`, { spec: only('1 > 2') });
    expect(await whyRefused()).toBe('failed expression: 1 > 2');
  });

  test.each([
    ['Warn', ["Validation failed for ValidatingAdmissionPolicy 'p' with binding 'p': failed expression: false"]],
    ['Audit', []],
  ])('admits under %s', async (action, warnings) => {
    await enforce(only('false'), { validationActions: [action] });
    expect(await tryMap()).toMatchObject({ status: 201, warnings });
  });

  test.each([
    ['Fail', 422],
    ['Ignore', 201],
  ])('that cannot be evaluated follows %s', async (failurePolicy, status) => {
    await enforce({ failurePolicy, ...only('object.nothing == 1') });
    expect((await tryMap()).status).toBe(status);
  });

  test('leaves out what its conditions or its binding exclude', async () => {
    const excludeResourceRules = [{ ...rule('configmaps'), resourceNames: ['spared'] }];
    const matchConditions = [{ name: 'empty', expression: '!has(object.data)' }];
    await enforce({ matchConditions, ...only('false') }, { matchResources: { excludeResourceRules } });
    expect((await tryMap()).status).toBe(422);
    expect((await tryMap({ a: '' })).status).toBe(201);
    expect((await api.post(MAPS, { metadata: { name: 'spared' } })).status).toBe(201);
  });

  test('cannot keep itself from being removed', async () => {
    await enforce({ matchConstraints: { resourceRules: [rule('*', ['*'], '*', '*')] }, ...only('false') });
    await api.must.delete(`${REGISTRATION}/validatingadmissionpolicies/p`);
    expect((await tryMap()).status).toBe(201);
  });

  test('asks the authorizer about the caller, or about a service account', async () => {
    const grant = (resources, verbs) => ({ apiGroups: [''], resources, verbs });
    const writer = await userWho('writer', [grant(['configmaps'], ['create'])]);
    const reader = await userWho('reader', [grant(['configmaps'], ['create']), grant(['secrets'], ['get'])]);
    await enforce({
      variables: [{ name: 'reads', expression: 'authorizer.group("").resource("secrets").check("get").allowed()' }],
      validations: [
        { expression: 'authorizer.requestResource.check("create").allowed()' },
        { expression: '!authorizer.serviceAccount("default", "default").path("/logs").check("get").allowed()' },
        { expression: 'variables.reads', message: 'readers only' },
      ],
    });
    expect(await whyRefused({}, writer)).toBe('readers only');
    expect((await tryMap({}, reader)).status).toBe(201);
  });

  test('has a budget', async () => {
    const expression = 'authorizer.path("/").check("get").allowed()';
    await enforce({ validations: Array(29).fill({ expression }) });
    expect(await whyRefused()).toContain('running out of cost budget');
  });

  test('survives a variable that reads itself', async () => {
    await enforce({ variables: [{ name: 'a', expression: 'dyn(variables).a' }], ...only('variables.a == 1') });
    expect(await whyRefused()).toContain('variables nest more than 100 deep');
  });

  test('is compiled when it is written', async () => {
    const { causes } = await api.post(`${REGISTRATION}/validatingadmissionpolicies`, {
      metadata: { name: 'bad' },
      spec: { matchConstraints, validations: [{ expression: 'params.a == 1' }, { expression: 'object.a' }] },
    });
    expect(causes).toEqual([
      expect.stringContaining("undeclared reference to 'params'"),
      expect.stringContaining('must evaluate to bool but got dyn'),
    ]);
  });
});

describe('parameters', () => {
  const paramKind = { apiVersion: 'v1', kind: 'Secret' };
  const spec = {
    paramKind,
    ...only('!(params.metadata.name in object.data)', { messageExpression: 'string(params.metadata.name)' }),
  };

  test('are each judged in turn', async () => {
    for (const [name, use] of Object.entries({ one: 'yes', two: 'yes', three: 'no' }))
      await api.must.post('/api/v1/namespaces/default/secrets', { metadata: { name, labels: { use } } });
    await enforce(spec, { paramRef: { selector: { matchLabels: { use: 'yes' } }, parameterNotFoundAction: 'Deny' } });
    expect(await whyRefused({ two: '' })).toBe('two');
    expect((await tryMap({ three: '' })).status).toBe(201);
  });

  test.each([
    ['Deny', 422],
    ['Allow', 201],
  ])('that are missing follow %s', async (parameterNotFoundAction, status) => {
    await enforce(spec, { paramRef: { name: 'absent', parameterNotFoundAction } });
    expect((await tryMap()).status).toBe(status);
  });

  test('of an unknown kind fail closed', async () => {
    await enforce({ ...spec, paramKind: { apiVersion: 'example.com/v1', kind: 'Absent' } });
    expect(await whyRefused()).toContain('failed to find resource referenced by paramKind');
  });

  test('can be named only by someone who may read them', async () => {
    const author = await userWho('author', [
      { apiGroups: ['admissionregistration.k8s.io'], resources: ['*'], verbs: ['*'] },
      { apiGroups: [''], resources: ['configmaps'], verbs: ['get'] },
    ]);
    const write = (resource, spec) =>
      author.post(`${REGISTRATION}/${resource}?dryRun=All`, { metadata: { name: 'q' }, spec });
    const policy = { matchConstraints, ...spec };
    expect((await write('validatingadmissionpolicies', policy)).causes[0]).toMatch(/^spec.paramKind: Forbidden/);
    const readable = { ...policy, paramKind: { ...paramKind, kind: 'ConfigMap' } };
    expect((await write('validatingadmissionpolicies', readable)).status).toBe(201);

    await enforce(spec);
    const paramRef = { name: 'one', parameterNotFoundAction: 'Deny' };
    const binding = { policyName: 'p', validationActions: ['Deny'], paramRef };
    expect((await write('validatingadmissionpolicybindings', binding)).causes[0]).toMatch(/^spec.paramRef: Forbidden/);
  });
});
