// The images of one version of Kubernetes. keelson's is built as the manual says, and the others from their programs.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { addLibrariesOf, addProgram, pathOf } from '../../tools/image/programs.ts';
import { buildBusyboxImage } from '../support/busybox-image.ts';
import { writeImageArchive } from '../support/image-archive.ts';
import { scratchFolder } from '../support/server.ts';
import { REPOSITORY, stepsOf } from './manual.ts';

const output = (program, ...args) => execFileSync(program, args, { encoding: 'utf8' }).trim();

function buildKeelsonImage(folder, image) {
  const storage = join(folder, 'storage.conf');
  writeFileSync(storage, `[storage]\ndriver="vfs"\ngraphroot="${folder}/images"\nrunroot="${folder}/run"\n`);
  const env = { ...process.env, CONTAINERS_STORAGE_CONF: storage, IMAGE: image };
  const [, build] = stepsOf('image.md', 'Build it');
  const [save] = stepsOf('image.md', 'Without a registry');
  execFileSync('sh', ['-ec', build], { cwd: REPOSITORY, env, stdio: 'pipe' });
  execFileSync('sh', ['-ec', save], { cwd: folder, env, stdio: 'pipe' });
}

/** `folder` holds keelson.tar, and the other images as `*.image`. `programs` holds kubeadm and the kubelet. */
export function buildImages(version, keelsonTag) {
  const folder = scratchFolder();
  const programs = output(join(REPOSITORY, '.ci/install'), version.slice(1));
  const wanted = output(join(programs, 'kubeadm'), 'config', 'images', 'list', `--kubernetes-version=${version}`);
  const nameOf = (program) => wanted.split('\n').find((name) => name.includes(`/${program}:`));

  for (const program of ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'etcd']) {
    const file = program === 'etcd' ? pathOf(program) : join(programs, program);
    writeImageArchive(join(folder, `${program}.image`), [nameOf(program)], [program], (root) => {
      addProgram(root, file, `/bin/${program}`);
      // conda-forge's programs need the loader, which ldd does not list for them.
      addLibrariesOf(root, pathOf('sh'));
    });
  }
  // kubeadm insists on images for its add-ons. Their pods cannot start from this one, and nothing here needs them.
  buildBusyboxImage(join(folder, 'pause.image'), ...['pause', 'kube-proxy', 'coredns'].map(nameOf));

  const image = `localhost/keelson:${keelsonTag}`;
  buildKeelsonImage(folder, image);
  return { version, image, folder, programs, pause: nameOf('pause') };
}
