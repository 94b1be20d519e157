// Tests the examples in Go and in Python with the built command, each in a folder of its own. Build first.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';

const folder = mkdtempSync(join(tmpdir(), 'keelson-examples-'));
const assets = join(folder, 'assets');
const env = { ...process.env, PATH: `${folder}${delimiter}${process.env.PATH}`, KUBEBUILDER_ASSETS: assets };
const run = (example: string, program: string, ...args: string[]): unknown =>
  execFileSync(program, args, { cwd: join(folder, example), env, stdio: 'inherit' });

const EXAMPLES: Record<string, (example: string) => void> = {
  'go-operator'(example) {
    run(example, 'keelson', 'envtest', assets, '--nodes=3', '--test-api');
    // Unoptimized, since the build takes longer than the test.
    run(example, 'go', 'test', '-count=1', '-vet=off', '-gcflags=all=-N -l -dwarf=false', './...');
  },
  pytest(example) {
    const python = join(folder, 'venv/bin/python');
    run(example, 'python3', '-m', 'venv', join(folder, 'venv'));
    run(example, python, '-m', 'pip', 'install', '--quiet', '--requirement', 'requirements.txt');
    run(example, python, '-m', 'pytest', '--quiet');
  },
};

try {
  symlinkSync(resolve('dist/keelson.js'), join(folder, 'keelson'));
  for (const example of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(EXAMPLES)) {
    const test = EXAMPLES[example];
    if (!test) throw new Error(`there is no example ${example}: choose from ${Object.keys(EXAMPLES).join(', ')}`);
    cpSync(join('examples', example), join(folder, example), { recursive: true });
    test(example);
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
