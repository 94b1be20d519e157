// The files of the image. Node is the one that made dist/, since V8's cache there fits no other.
import { execFileSync } from 'node:child_process';
import { copyFileSync, cpSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { addLibrariesOf, addProgram, pathOf } from './programs.ts';

const PACKAGE = '/opt/keelson';

/** What `npm pack` would hold, with the dependencies at the versions that were tested. */
function addPackage(folder: string): void {
  const pack = ['pack', '--dry-run', '--json', '--ignore-scripts', '--foreground-scripts=false'];
  const listing = execFileSync('npm', pack, { encoding: 'utf8' });
  const [{ files }] = JSON.parse(listing) as [{ files: { path: string }[] }];
  for (const { path } of files) cpSync(path, join(folder, path));
  copyFileSync('package-lock.json', join(folder, 'package-lock.json'));
  const flags = ['--omit=dev', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund', '--loglevel=error'];
  execFileSync('npm', ['ci', ...flags], { cwd: folder, stdio: 'inherit' });
  rmSync(join(folder, 'package-lock.json'));
}

export function writeRoot(root: string): void {
  for (const folder of ['etc/ssl/certs', 'tmp']) mkdirSync(join(root, folder), { recursive: true });
  addPackage(join(root, PACKAGE));
  // A Node may have its own C++ library built in, which the data folder's module cannot use.
  const prebuilds = join(root, PACKAGE, `node_modules/classic-level/prebuilds/linux-${process.arch}`);
  for (const file of readdirSync(prebuilds)) if (!file.includes('musl')) addLibrariesOf(root, join(prebuilds, file));
  // The command's first line names env, and `kubectl cp` runs tar.
  for (const program of ['env', 'tar']) addProgram(root, pathOf(program), `/usr/bin/${program}`);
  // Last, since a Node that brings its own libraries needs those, and not the machine's older ones.
  addProgram(root, process.execPath, '/usr/local/bin/node');
  for (const name of ['keelson', 'kube-apiserver'])
    symlinkSync(`${PACKAGE}/dist/keelson.js`, join(root, 'usr/local/bin', name));

  // Node's own list, so that the image does not trust the private authorities of the machine that built it.
  writeFileSync(join(root, 'etc/ssl/certs/ca-certificates.crt'), `${rootCertificates.join('\n')}\n`);
  cpSync('/usr/share/zoneinfo', join(root, 'usr/share/zoneinfo'), { recursive: true, verbatimSymlinks: true });
  writeFileSync(join(root, 'etc/nsswitch.conf'), 'hosts: files dns\n');

  // Any user may run it, whatever the umask was.
  execFileSync('chmod', ['-R', 'a+rX,go-w', root]);
  execFileSync('chmod', ['1777', join(root, 'tmp')]);
}
