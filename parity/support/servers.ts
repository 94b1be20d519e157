// The two servers that are compared, each with the flags that kubeadm would give it.
import { type Choice, Subject } from '../../bench/subject.ts';
import { FRONT_PROXY } from '../../src/local/local-cluster.ts';
import { serveCustomResources } from './custom-resources.ts';

export interface Servers {
  readonly reference: Subject;
  readonly keelson: Subject;
  /** The reference is of keelson's release only for custom resources, so nothing else is compared. */
  readonly onlyCustom?: boolean;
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

/** What a comparison needs beyond those flags. */
export interface Setting {
  /** Another server to start in place of each. */
  choiceFor?(choice: Choice, reference: Choice): Choice;
  flagsFor?(folder: string, isReference: boolean): string[];
  /** Called for each server once it is ready. */
  prepare?(server: Subject): void;
}

export type WithServers = <T>(work: (servers: Servers) => Promise<T>, setting?: Setting) => Promise<T>;

export const isReference = ({ command }: Choice): boolean => command[0] === 'kube-apiserver';

/**
 * The function runs `work` on two new servers, and leaves nothing behind. `customServer` is a program that serves the
 * reference's custom resources in its place.
 */
export const serversOf =
  (reference: Choice, tested: Choice, flags: readonly string[] = [], customServer?: string): WithServers =>
  (work, setting = {}) => {
    const run = <T>(choice: Choice, next: (server: Subject) => Promise<T>): Promise<T> => {
      const all = (folder: string): string[] => [
        ...flagsFor(folder),
        ...(customServer && isReference(choice) ? [] : flags),
        ...(setting.flagsFor?.(folder, isReference(choice)) ?? []),
      ];
      return Subject.run({ ...(setting.choiceFor?.(choice, reference) ?? choice), flagsFor: all }, (server) => {
        setting.prepare?.(server);
        return next(server);
      });
    };
    return run(tested, (ours) =>
      run(reference, async (theirs) => {
        if (customServer) await serveCustomResources(theirs, customServer, flags);
        return work({ reference: theirs, keelson: ours, onlyCustom: customServer !== undefined });
      }),
    );
  };
