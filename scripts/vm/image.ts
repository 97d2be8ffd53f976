import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fromDebian } from '../tools/install';
import { Missing, findOnPath, root, run } from '../tools/programs';

const CACHE = join(root, '.cache/vm');

/** The guest's files. Each run boots from its own copy of the disk. */
export const IMAGE = {
  disk: join(CACHE, 'disk.img'),
  kernel: join(CACHE, 'vmlinuz'),
  /** The SSH key of both of the guest's accounts, `root` and `user`. */
  key: join(CACHE, 'key'),
};

/** Each program that is needed, and its package in Debian. */
const TOOLS = {
  debootstrap: 'debootstrap',
  'qemu-system-x86_64': 'qemu-system-x86',
  mke2fs: 'e2fsprogs',
  ssh: 'openssh-client',
  unzip: 'unzip',
};

const GUEST_PACKAGES =
  'linux-image-cloud-amd64,systemd,systemd-sysv,udev,dbus,dbus-user-session,libpam-systemd,' +
  'polkitd,openssh-server,procps,libstdc++6';

/** Builds a Debian guest with systemd, logind, sshd and this Node, unless one is cached. */
export function obtainImage(): void {
  const lacking = Object.entries(TOOLS).flatMap(([tool, name]) => (findOnPath(tool) ? [] : name));
  if (lacking.length > 0 && !fromDebian(lacking))
    throw new Missing(`Install the tools first: sudo apt-get install ${lacking.join(' ')}`);
  if (existsSync(IMAGE.disk)) return;
  if (process.getuid?.() !== 0 || process.arch !== 'x64')
    throw new Missing('Building the guest needs root on x64 Linux. Later runs do not need root.');

  rmSync(CACHE, { recursive: true, force: true });
  const tree = join(CACHE, 'tree');
  mkdirSync(tree, { recursive: true });
  if (!run('debootstrap', ['--variant=minbase', `--include=${GUEST_PACKAGES}`, 'bookworm', tree]))
    throw new Missing('debootstrap failed.');
  configure(tree);
  copyFileSync(join(tree, 'vmlinuz'), IMAGE.kernel);
  execFileSync('mke2fs', ['-q', '-t', 'ext4', '-d', tree, `${IMAGE.disk}.draft`, '2G']);
  renameSync(`${IMAGE.disk}.draft`, IMAGE.disk);
  rmSync(tree, { recursive: true });
}

function configure(tree: string): void {
  const inGuest = (...command: string[]) => execFileSync('chroot', [tree, ...command]);
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', 'guest', '-f', IMAGE.key]);
  const files = {
    'etc/hostname': 'guest\n',
    // The address that QEMU's user networking forwards to.
    'etc/systemd/network/guest.network': '[Match]\nName=e*\n[Network]\nAddress=10.0.2.15/24\n',
    'etc/ssh/authorized_keys': readFileSync(`${IMAGE.key}.pub`),
    'etc/ssh/sshd_config.d/guest.conf': 'AuthorizedKeysFile /etc/ssh/authorized_keys\n',
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(tree, name)), { recursive: true });
    writeFileSync(join(tree, name), text);
  }
  copyFileSync(process.execPath, join(tree, 'usr/local/bin/node'));
  inGuest('useradd', '--create-home', '--shell', '/bin/bash', 'user');
  inGuest('systemctl', 'enable', 'systemd-networkd');
  inGuest('apt-get', 'clean');
}
