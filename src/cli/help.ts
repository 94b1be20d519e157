import { COMMAND_LINE_FLAGS } from '../config/flags/command-line.ts';
import { describeFlags, type FlagTable, flagsWith } from '../config/flags/pflag.ts';
import { getOwn } from '../machinery/json/value.ts';
import { BACKUP_FLAGS } from './backup.ts';
import { CLUSTER_FLAGS } from './cluster-flags.ts';
import { MIGRATE_FLAGS } from './migrate.ts';
import { UP_FLAGS } from './up-flags.ts';

interface Command {
  readonly usage: string;
  readonly summary: string;
  readonly flags: FlagTable;
  readonly takesServerFlags?: boolean;
}

export const COMMANDS: Readonly<Record<string, Command>> = {
  up: {
    usage: '[--nodes N] [--apply PATH]',
    summary: 'start on loopback, with keys and a kubeconfig of its own',
    flags: UP_FLAGS,
    takesServerFlags: true,
  },
  envtest: {
    usage: 'DIR [FLAGS]',
    summary: 'write a folder for KUBEBUILDER_ASSETS, with keelson as the API server',
    flags: CLUSTER_FLAGS,
    takesServerFlags: true,
  },
  check: {
    usage: 'FLAGS',
    summary: 'say what a start with these flags would meet, and write nothing',
    flags: { 'flags-from': COMMAND_LINE_FLAGS['flags-from'] },
    takesServerFlags: true,
  },
  migrate: {
    usage: '--to etcd|data-dir ...',
    summary: 'copy the objects between --data-dir and --etcd-servers',
    flags: MIGRATE_FLAGS,
  },
  backup: {
    usage: '--data-dir DIR FILE',
    summary: 'copy a data folder to one file, whether or not its server runs',
    flags: BACKUP_FLAGS,
  },
  inspect: {
    usage: 'DIR|FILE [NAME]',
    summary: 'list the objects in a data folder or a backup, or print one',
    flags: {},
  },
  restore: {
    usage: 'FILE --data-dir DIR',
    summary: 'make a data folder from the file of a backup',
    flags: BACKUP_FLAGS,
  },
};

const row = (usage: string, summary: string): string => `  keelson ${usage.padEnd(32)}${summary}\n`;

function overview(): string {
  const rows = Object.entries(COMMANDS).map(([name, { usage, summary }]) => row(`${name} ${usage}`, summary));
  return [
    'keelson is a Kubernetes API server.\n\nUsage:\n',
    ...rows,
    row('FLAGS', 'start as kube-apiserver would, storing in --data-dir or in etcd'),
    row('COMMAND --help', "list a command's flags"),
    row('--help', "list the server's FLAGS too"),
    '  keelson --version\n',
  ].join('');
}

const serverFlags = (): string => `FLAGS:
${describeFlags(flagsWith(COMMAND_LINE_FLAGS, undefined))}
FLAGS that have no effect here:
${describeFlags(flagsWith(COMMAND_LINE_FLAGS, 'none'))}
FLAGS that are refused:
${describeFlags(flagsWith(COMMAND_LINE_FLAGS, 'refused'))}`;

/** Nothing if `args` do not ask for help. */
export function helpFor(args: readonly string[]): string | undefined {
  const [first, second] = args;
  if (first === undefined) return overview();
  if (first !== 'help' && !args.includes('--help') && !args.includes('-h')) return undefined;
  const name = first === 'help' ? (second ?? '') : first;
  const command = getOwn(COMMANDS, name);
  if (!command) return `${overview()}\n${serverFlags()}`;
  const more = command.takesServerFlags ? "\nIt takes the server's FLAGS too: see keelson --help.\n" : '';
  const flags = Object.keys(command.flags).length > 0 ? `Flags:\n${describeFlags(command.flags)}${more}` : '';
  return `Usage:\n${row(`${name} ${command.usage}`, command.summary)}\n${flags}`;
}
