// The two servers that are compared, each with the flags that kubeadm would give it.
import { type Choice, Subject } from '../../bench/subject.ts';
import { FRONT_PROXY } from '../../src/local/local-cluster.ts';

export interface Servers {
  readonly reference: Subject;
  readonly keelson: Subject;
}

const flagsFor = (folder: string): string[] => [
  '--allow-privileged=true',
  '--enable-bootstrap-token-auth=true',
  `--requestheader-client-ca-file=${folder}/front-proxy-ca.crt`,
  `--requestheader-allowed-names=${FRONT_PROXY}`,
  '--requestheader-username-headers=X-Remote-User',
  '--requestheader-group-headers=X-Remote-Group',
  '--requestheader-extra-headers-prefix=X-Remote-Extra-',
  `--proxy-client-cert-file=${folder}/${FRONT_PROXY}.crt`,
  `--proxy-client-key-file=${folder}/${FRONT_PROXY}.key`,
];

/** Runs `work` on two new servers, and leaves nothing behind. */
export const withServers = <T>(reference: Choice, tested: Choice, work: (servers: Servers) => Promise<T>): Promise<T> =>
  Subject.run({ ...tested, flagsFor }, (ours) =>
    Subject.run({ ...reference, flagsFor }, (theirs) => work({ reference: theirs, keelson: ours })),
  );
