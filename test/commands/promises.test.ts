// A program written against a release keeps working in every later one. promises.txt has a line for each thing that
// such a program can rely on. After adding one, run: npx vitest run test/commands/promises.test.ts --update
import { readFileSync } from 'node:fs';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { COMMANDS } from '../../src/cli/help.ts';
import { COMMAND_LINE_FLAGS } from '../../src/config/flags/command-line.ts';
import { run } from '../support/command.ts';

const root = new URL('../../', import.meta.url);
const read = (url) => readFileSync(url, 'utf8');
const manifest = JSON.parse(read(new URL('package.json', root)));

function flagLines(command, table) {
  return Object.entries(table).flatMap(([name, { type, default: byDefault, shorthand, effect }]) => {
    const flag = `${command} --${name}`;
    return [
      `${flag} takes ${type || 'boolean'}`,
      // A flag that is ignored or refused may come to be implemented, with a default.
      ...(effect
        ? []
        : [`${flag} is implemented, ${byDefault === undefined ? 'with no default' : `by default ${byDefault}`}`]),
      ...(shorthand ? [`${flag} is also -${shorthand}`] : []),
    ];
  });
}

/** A line for each member of an interface and for each other declaration, here and in the files that this refers to. */
function typeLines(url, seen = new Set()) {
  if (seen.has(url.href)) return [];
  seen.add(url.href);
  const file = ts.createSourceFile(url.pathname, read(url), ts.ScriptTarget.Latest);
  const printer = ts.createPrinter({ removeComments: true });
  const print = (node) => printer.printNode(ts.EmitHint.Unspecified, node, file).replace(/\s+/g, ' ');
  return file.statements.flatMap((statement) => {
    if (statement.moduleSpecifier) {
      const lines = typeLines(new URL(statement.moduleSpecifier.text.replace(/\.js$/, '.d.ts'), url), seen);
      return ts.isExportDeclaration(statement) ? [print(statement), ...lines] : lines;
    }
    if (!ts.isInterfaceDeclaration(statement)) return [print(statement)];
    const { name, members } = statement;
    return [
      print(statement).split(' {')[0],
      ...members.map((member) => `interface ${name.text} has ${print(member)}`),
      // Programs write objects of these types, so a new member must be optional too.
      ...(members.every((member) => member.questionToken) ? [`interface ${name.text} requires no member`] : []),
    ];
  });
}

async function offered() {
  const library = manifest.exports['.'];
  const exported = await import(new URL(library.default, root).href);
  return [
    ...Object.keys(manifest.bin).map((name) => `package has the program ${name}`),
    ...Object.keys(manifest.exports).map((path) => `package has the path ${path}`),
    ...Object.entries(exported).map(([name, value]) => `library has the ${typeof value} ${name}`),
    ...typeLines(new URL(library.types, root)),
    ...flagLines('keelson', COMMAND_LINE_FLAGS),
    ...Object.entries(COMMANDS).flatMap(([name, { flags = {} }]) => [
      `keelson ${name}`,
      ...flagLines(`keelson ${name}`, flags),
    ]),
  ].sort();
}

test('all that a release offered is still offered', async () => {
  const today = await offered();
  const promised = read(new URL('promises.txt', import.meta.url)).split('\n');
  const broken = promised.filter((line) => line && !today.includes(line));
  // First, so that --update cannot drop a line.
  expect(broken, 'removing or changing these breaks released programs').toEqual([]);
  await expect(`${today.join('\n')}\n`).toMatchFileSnapshot('promises.txt', 'record what is new with --update');
});

// The scripts that `keelson envtest` has written run the last.
test.for([...Object.keys(COMMANDS), 'envtest-apiserver'])('the built program has the command %s', (command) => {
  const { status, stderr } = run(command, '--no-such-flag');
  expect(status).toBe(1);
  expect(stderr).not.toContain('unknown command');
});

test.for(Object.entries(COMMANDS))('the help of %s lists its own flags and no others', ([command, { flags = {} }]) => {
  const listed = [...run(command, '--help').stdout.matchAll(/^ {2}--(\S+)/gm)].map(([, name]) => name);
  expect(listed).toEqual(Object.keys(flags));
});
