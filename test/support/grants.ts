const RBAC = '/apis/rbac.authorization.k8s.io/v1';

/** Gives `user` these rules everywhere. Resolves to the path of the binding. */
export async function grant(api, user, ...rules) {
  const { metadata } = await api.must.post(`${RBAC}/clusterroles`, { metadata: { generateName: 'test-' }, rules });
  await api.must.post(`${RBAC}/clusterrolebindings`, {
    metadata: { name: metadata.name },
    roleRef: { kind: 'ClusterRole', name: metadata.name },
    subjects: [{ kind: 'User', name: user }],
  });
  return `${RBAC}/clusterrolebindings/${metadata.name}`;
}
