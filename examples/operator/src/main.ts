// Runs the operator against $KUBECONFIG. There is no database server here, so it prints what it would do.
import { KubeConfig } from '@kubernetes/client-node';
import { startOperator } from './operator.ts';

const config = new KubeConfig();
config.loadFromDefault();
await startOperator({
  config,
  namespace: 'shop',
  accounts: {
    ensure: async (user) => console.log(`would make the account ${user}`),
    drop: async (user) => console.log(`would drop the account ${user}`),
  },
});
