import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { addProgram, pathOf } from '../../tools/image/programs.ts';
import { writeImageArchive } from './image-archive.ts';

/** Before an upgrade, kubeadm runs `/pause -v` as a Job. */
const PAUSE = '#!/bin/sh\n[ "$1" = -v ] || exec sleep 86400\n';

/** It sleeps by default, and so also serves as a pod's sandbox. */
export function buildBusyboxImage(archive, ...names) {
  writeImageArchive(archive, names, ['/pause'], (root) => {
    mkdirSync(join(root, 'tmp'));
    addProgram(root, pathOf('busybox'), '/bin/busybox');
    for (const applet of ['sh', 'sleep', 'cat', 'tar', 'test', 'httpd', 'stty'])
      symlinkSync('busybox', join(root, 'bin', applet));
    writeFileSync(join(root, 'pause'), PAUSE, { mode: 0o755 });
  });
}
