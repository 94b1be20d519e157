// The flags that the kubelet would give kube-apiserver, from its static pod. Import this on demand: it loads YAML.
import { posix } from 'node:path';
import { Fields } from '../files/fields.ts';
import { readYamlSource } from '../read-source.ts';
import { RELEASE_VARIABLE } from './release-flag.ts';

const PROGRAM = /(?:^|\/)kube-apiserver$/;

type Variables = Map<string, () => string>;

/** As the kubelet does it: `$$` is one `$`, and a reference to no variable stays as it is. */
const expand = (text: string, variables: Variables): string =>
  text.replace(/\$\$|\$\(([^)]*)\)/g, (whole, name?: string) =>
    name === undefined ? '$' : (variables.get(name)?.() ?? whole),
  );

/** Only the kubelet knows a `valueFrom`, such as the node's address, so that must be in `environment` if it is used. */
function variablesOf(container: Fields, environment: NodeJS.ProcessEnv): Variables {
  const variables: Variables = new Map();
  if (container.children('envFrom').length > 0) container.fail('envFrom', 'is not supported');
  for (const variable of container.children('env')) {
    const [name, value] = [variable.required('name'), variable.text('value')];
    const earlier = new Map(variables);
    variables.set(name, () =>
      value || !variable.has('valueFrom')
        ? expand(value, earlier)
        : (environment[name] ?? variable.fail('valueFrom', `cannot be resolved here: set ${name} in the environment`)),
    );
  }
  return variables;
}

/** Turns a flag's path in the container into the host's, where a volume is mounted at another path than its own. */
function pathMapper(spec: Fields, container: Fields): (argument: string) => string {
  const volumes = spec.children('volumes');
  const mounts = container
    .children('volumeMounts')
    .map((mount) => {
      const volume = volumes.find((each) => each.text('name') === mount.text('name'));
      const host = volume?.child('hostPath').text('path');
      const inside = posix.resolve('/', mount.required('mountPath'));
      return { inside, outside: host ? posix.resolve('/', host, mount.text('subPath')) : inside };
    })
    .sort((left, right) => right.inside.length - left.inside.length);
  return (argument) =>
    argument.replace(/(?<=^|[=,])\/[^,:]*/g, (path) => {
      const mount = mounts.find(({ inside }) => `${path}/`.startsWith(`${inside}/`));
      return mount ? mount.outside + path.slice(mount.inside.length) : path;
    });
}

/** kube-apiserver is the release of its image, unless a later flag says otherwise. */
function releaseFlag(container: Fields, environment: NodeJS.ProcessEnv): string[] {
  const [, release] = /:v(1\.\d+)\.\d+[^/]*$/.exec(container.text('image')) ?? [];
  return release && !environment[RELEASE_VARIABLE] ? [`--emulated-version=${release}`] : [];
}

function flagsIn(pod: Fields, environment: NodeJS.ProcessEnv): string[] {
  pod.oneOf('kind', ['Pod']);
  const spec = pod.child('spec');
  const containers = spec.children('containers');
  const container =
    (containers.length === 1 ? containers[0] : containers.find((each) => each.text('name') === 'kube-apiserver')) ??
    spec.fail('containers', 'has none named kube-apiserver');
  const command = container.texts('command');
  const words = [...command, ...container.texts('args')];
  // A wrapper such as go-runner can come first. Without a command, the image has it.
  const program = words.findIndex((word) => !word.startsWith('-') && !/\s/.test(word) && PROGRAM.test(word));
  if (program < 0 && command.length > 0) container.fail('command', 'must run kube-apiserver, and not through a shell');
  const variables = variablesOf(container, environment);
  const flags = words.slice(command.length > 0 ? program + 1 : 0).map((word) => expand(word, variables));
  return [...releaseFlag(container, environment), ...flags.map(pathMapper(spec, container))];
}

/** Throws a StartError that names the file and the field. */
export const readStaticPodFlags = (path: string, environment: NodeJS.ProcessEnv): string[] =>
  readYamlSource({ path }, 'the static pod', (text) => flagsIn(Fields.ofYaml(text), environment));
