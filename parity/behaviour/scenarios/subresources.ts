const scale = (t, name, replicas, metadata = {}) =>
  t.object('autoscaling/v1', 'Scale', name, { metadata, spec: { replicas } });
const evict = (t, pod, rest) =>
  t.postTo(pod, { at: '/eviction', keep: ['retry-after'] }, t.object('policy/v1', 'Eviction', pod.metadata.name, rest));

export default {
  async 'scale of a Deployment'(t) {
    const deployment = await t.create(t.deployment('web'));
    await t.get(deployment, '/scale');
    await t.send('PUT', t.path(deployment), scale(t, 'web', 5), '/scale');
    await t.send('PUT', t.path(deployment), scale(t, 'web', 6, { resourceVersion: '1' }), '/scale');
    await t.send('PUT', t.path(deployment), scale(t, 'web', -1), '/scale');
    await t.patch(deployment, 'merge', { spec: { replicas: 0 } }, '/scale');
    await t.get(deployment);
  },
  async 'status and spec are written apart'(t) {
    const { json: created } = await t.post({ ...t.statefulSet('db'), status: { replicas: 9 } });
    const { json: updated } = await t.put(
      t.merge(created, { spec: { replicas: 7 }, status: { replicas: 1 } }),
      '/status',
    );
    await t.put(t.merge(updated, { spec: { replicas: 3 }, status: { replicas: 8 } }));
  },
  async 'a pod is bound once'(t) {
    const pod = await t.create(t.pod('p'));
    const bind = (node) =>
      t.postTo(
        pod,
        '/binding',
        t.object('v1', 'Binding', 'p', {
          metadata: { annotations: { by: 'test' } },
          target: { kind: 'Node', name: t.name(node) },
        }),
      );
    await bind('one');
    await t.get(pod);
    await bind('two');
  },
  async 'eviction without a budget'(t) {
    const pod = await t.create(t.pod('p', { nodeName: t.name('node') }));
    await evict(t, pod, { deleteOptions: { dryRun: ['All'] } });
    await t.get(pod, { pick: (body) => body.metadata });
    await evict(t, pod, { deleteOptions: { gracePeriodSeconds: 5 } });
    await t.get(pod);
    await evict(t, t.pod('absent'));
  },
  async 'eviction spends a disruption budget'(t) {
    const budget = await t.create(t.budget('b', { minAvailable: 1 }));
    await t.must.setStatus(budget, {
      observedGeneration: 1,
      disruptionsAllowed: 1,
      currentHealthy: 2,
      desiredHealthy: 1,
      expectedPods: 2,
    });
    for (const name of ['a', 'b']) {
      const pod = await t.create(t.pod(name, { nodeName: t.name('node') }, { labels: { app: 'demo' } }));
      await t.must.setStatus(pod, { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] });
      await evict(t, pod);
    }
    await t.get(budget, { pick: (body) => body.status });
  },
  async 'a refused eviction says what the budget says'(t) {
    const budget = await t.create(t.budget('b', { minAvailable: 1 }));
    const pod = await t.create(t.pod('p', { nodeName: t.name('node') }, { labels: { app: 'demo' } }));
    await t.must.setStatus(pod, { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] });
    const condition = { type: 'DisruptionAllowed', status: 'False', lastTransitionTime: '2024-01-01T00:00:00Z' };
    for (const [currentHealthy, reason, message] of [
      [1, 'SyncFailed', 'no owner'],
      [1, 'Other', 'held'],
      [2, 'Other', 'held'],
      [2, 'Other', ''],
    ]) {
      const conditions = [{ ...condition, reason, message }];
      await t.must.setStatus(budget, { observedGeneration: 1, desiredHealthy: 1, currentHealthy, conditions });
      await evict(t, pod);
    }
  },
  async 'a Job that resumes starts anew'(t) {
    const job = await t.create(t.job('j'));
    const at = (day, status) => ({
      status: { startTime: `2024-01-0${day}T00:00:00Z`, conditions: [{ type: 'Suspended', status }] },
    });
    await t.patch(job, 'merge', at(1, 'True'), '/status');
    await t.patch(job, 'merge', at(2, 'True'), '/status');
    await t.patch(job, 'merge', at(3, 'False'), '/status');
    await t.patch(job, 'merge', at(4, 'False'), '/status');
  },
  async 'token requests'(t) {
    const account = t.object('v1', 'ServiceAccount', 'default');
    const { json } = await t.postTo(account, '/token', { spec: { audiences: ['vault'], expirationSeconds: 900 } });
    const { exp, iat, nbf, ...claims } = t.claimsOf(json.status.token);
    t.observe('claims', { ...claims, lifetime: exp - iat, delay: nbf - iat });
    await t.postTo(account, '/token', { spec: {} });
    await t.postTo(account, '/token', { spec: { expirationSeconds: 60 } });
    await t.postTo(t.object('v1', 'ServiceAccount', 'absent'), '/token', { spec: {} });
  },
  async 'ephemeral containers can only be added'(t) {
    const pod = await t.create(t.pod('p'));
    const debug = (rest) => ({ spec: { ephemeralContainers: [t.container('debug', rest)] } });
    await t.patch(pod, 'strategic', debug({ targetContainerName: 'app' }), '/ephemeralcontainers');
    await t.patch(pod, 'strategic', debug({ image: 'debug:2' }), '/ephemeralcontainers');
    await t.patch(pod, 'merge', { spec: { ephemeralContainers: null } }, '/ephemeralcontainers');
  },
  async 'resize changes resources and nothing else'(t) {
    const sized = (cpu, limit = '1') => ({
      resources: { requests: { cpu, memory: '1Gi' }, limits: { cpu: limit, memory: '1Gi' } },
    });
    const pod = await t.create(t.pod('p', { containers: [t.container('app', sized('100m'))] }));
    await t.patch(
      pod,
      'strategic',
      { spec: { containers: [{ name: 'app', image: 'ignored:1', ...sized('200m') }] } },
      '/resize',
    );
    await t.patch(pod, 'strategic', { spec: { containers: [{ name: 'app', ...sized('1') }] } }, '/resize');
  },
  async 'approval of a certificate request'(t) {
    const { json: request } = await t.post(await t.certificateRequest('csr', 'parity.test/signer'));
    const decide = (at, ...types) =>
      t.patch(
        request,
        'merge',
        { status: { conditions: types.map((type) => ({ type, status: 'True', reason: 'Test' })) } },
        at,
      );
    await decide('/status', 'Approved');
    await decide('/approval', 'Approved');
    await decide('/approval', 'Approved', 'Denied');
    await decide('/approval');
  },
  async 'a cluster IP is allocated and recorded'(t) {
    const { json: service } = await t.post(t.service('a'));
    await t.get(`/apis/networking.k8s.io/v1/ipaddresses/${service.spec.clusterIP}`);
    await t.put(t.service('a', { ports: [{ port: 81 }] }));
    await t.post(t.service('headless', { clusterIP: 'None' }));
    await t.post(t.service('outside', { clusterIP: '127.97.0.1' }));
  },
  async 'a cluster IP has one holder until it is released'(t) {
    const { json: first } = await t.post(t.service('a'));
    const second = t.service('b', { clusterIP: first.spec.clusterIP });
    await t.post(second);
    await t.delete(first);
    await t.post(second);
  },
  async 'a node port has one holder until it is released'(t) {
    const { json: first } = await t.post(t.service('a', { type: 'NodePort' }));
    const { nodePort } = first.spec.ports[0];
    t.mask(`value: ${nodePort}`, 'taken port');
    const second = t.service('b', { type: 'NodePort', ports: [{ port: 80, nodePort }] });
    await t.post(second);
    await t.patch(first, 'merge', { spec: { type: 'ClusterIP' } });
    await t.post(second);
    await t.post(t.service('c', { type: 'NodePort', ports: [{ port: 80, nodePort: 80 }] }));
  },
  async 'a core Event seen through events.k8s.io'(t) {
    const time = '2020-01-01T00:00:00Z';
    await t.create(
      t.object('v1', 'Event', 'e', {
        involvedObject: { kind: 'Pod', name: 'p', namespace: t.ns },
        message: 'hello',
        reason: 'Test',
        count: 2,
        firstTimestamp: time,
        lastTimestamp: time,
        source: { component: 'c' },
      }),
    );
    const modern = t.object('events.k8s.io/v1', 'Event', 'e');
    await t.get(modern);
    for (const name of ['p', 'q']) await t.list(modern, { at: `?fieldSelector=regarding.name=${name}`, pick: t.names });
  },
  async 'an autoscaler of v2 seen as v1'(t) {
    const metrics = [
      { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 60 } } },
      { type: 'Pods', pods: { metric: { name: 'rate' }, target: { type: 'AverageValue', averageValue: '1k' } } },
    ];
    const autoscaler = await t.create(
      t.autoscaler('h', { metrics, behavior: { scaleDown: { stabilizationWindowSeconds: 60 } } }),
    );
    const { json: old } = await t.get({ ...autoscaler, apiVersion: 'autoscaling/v1' });
    await t.put(t.merge(old, { spec: { targetCPUUtilizationPercentage: 70 } }));
    await t.get(autoscaler);
  },
};
