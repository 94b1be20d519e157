// Tests examples/operator as its user would: in a folder of its own, with the packed package installed. Build first.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';

const folder = mkdtempSync(join(tmpdir(), 'keelson-example-'));
const npm = (cwd: string, ...args: string[]): unknown => execFileSync('npm', args, { cwd, stdio: 'inherit' });
try {
  cpSync('examples/operator', folder, {
    recursive: true,
    filter: (path) => !['node_modules', 'package-lock.json'].includes(basename(path)),
  });
  npm('.', 'pack', '--silent', '--ignore-scripts', '--pack-destination', folder);
  const packed = readdirSync(folder).find((name) => name.endsWith('.tgz'));
  npm(folder, 'pkg', 'set', `devDependencies.keelson=file:${packed}`);
  npm(folder, 'install', '--prefer-offline', '--no-audit', '--no-fund');
  npm(folder, 'test');
} finally {
  rmSync(folder, { recursive: true, force: true });
}
