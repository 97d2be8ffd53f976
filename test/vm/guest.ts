import { type ChildProcess, execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { vi } from 'vitest';
import { IMAGE } from '../../scripts/vm/image';

const BOOT = { timeout: 10 * 60_000, interval: 2000 };

/** Each test boots, so what is slow and has no bearing is left out. NVMe needs no initial RAM disk. */
const KERNEL_OPTIONS = [
  'root=/dev/nvme0n1 rootwait rw fstab=no console=ttyS0 quiet mitigations=off cryptomgr.notests',
  ...['e2scrub_reap.service', 'getty.target', 'timers.target'].map(
    (unit) => `systemd.mask=${unit}`,
  ),
];

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A Debian machine in QEMU, on a disk of its own. It can reach nothing, and only loopback reaches it. */
export class Guest {
  readonly scratch = mkdtempSync(join(tmpdir(), 'ep-vm-'));
  private readonly disk = join(this.scratch, 'disk.img');
  private qemu: ChildProcess | undefined;
  private port = 0;

  constructor() {
    execFileSync('cp', ['--sparse=always', IMAGE.disk, this.disk]);
  }

  async powerOn() {
    this.port = await freePort();
    const options = {
      accel: 'tcg',
      // The guest's clock counts instructions, so a busy host cannot make its time limits run out.
      icount: 'shift=0',
      smp: '1',
      m: '1024',
      display: 'none',
      serial: `file:${join(this.scratch, 'console.log')}`,
      kernel: IMAGE.kernel,
      append: KERNEL_OPTIONS.join(' '),
      drive: `file=${this.disk},format=raw,if=none,id=disk`,
      device: 'nvme,drive=disk,serial=guest',
      nic: `user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:${this.port}-:22`,
    };
    const args = Object.entries(options).flatMap(([name, value]) => [`-${name}`, value]);
    this.qemu = spawn('qemu-system-x86_64', args, { stdio: ['ignore', 'ignore', 'inherit'] });
    await this.untilBooted();
  }

  /** What the guest's kernel has not yet written to its disk is lost. */
  async cutPower() {
    const { qemu } = this;
    if (qemu?.kill('SIGKILL')) await once(qemu, 'exit');
  }

  async reboot() {
    const before = await this.untilBooted();
    // The connection may be cut before the command has ended.
    await this.root('systemctl reboot').catch(() => {});
    await this.untilBooted(before);
  }

  async dispose() {
    await this.cutPower();
    rmSync(this.scratch, { recursive: true });
  }

  root(script: string) {
    return this.login('root', script);
  }

  /** Each call is a login of its own, which has ended when this returns. */
  user(script: string, ...sshOptions: string[]) {
    return this.login('user', script, ...sshOptions);
  }

  async upload(file: string, target: string) {
    const options = ['-q', ...this.sshOptions(), '-P', String(this.port)];
    await promisify(execFile)('scp', [...options, file, `root@127.0.0.1:${target}`]);
  }

  /** A login that lasts as long as its script. */
  start(account: string, script: string, ...sshOptions: string[]) {
    const target = ['-p', String(this.port), `${account}@127.0.0.1`];
    const args = [...this.sshOptions(), ...sshOptions, ...target, `set -e; ${script}`];
    return promisify(execFile)('ssh', args, { maxBuffer: 2 ** 28 });
  }

  private async login(account: string, script: string, ...sshOptions: string[]) {
    const { stdout } = await this.start(account, script, ...sshOptions).catch((error) => {
      throw new Error(`${account}: ${script}\n${error.stdout}${error.stderr}`);
    });
    return stdout.trim();
  }

  private sshOptions() {
    return [
      ...['-F', '/dev/null', '-i', IMAGE.key],
      ...[
        'BatchMode=yes',
        'IdentitiesOnly=yes',
        'IdentityAgent=none',
        'ConnectTimeout=120',
        'StrictHostKeyChecking=accept-new',
        `UserKnownHostsFile=${join(this.scratch, 'known_hosts')}`,
        'LogLevel=ERROR',
      ].map((option) => `-o${option}`),
    ];
  }

  /** Gives the id of the boot. */
  private untilBooted(earlierBoot?: string) {
    const script =
      'systemctl is-system-running --wait >/dev/null || :; cat /proc/sys/kernel/random/boot_id';
    return vi.waitUntil(async () => {
      const boot = await this.root(script).catch(() => undefined);
      return boot !== earlierBoot && boot;
    }, BOOT);
  }
}
