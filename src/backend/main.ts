import { readBuild } from '../protocol/build';
import { messageOf } from '../protocol/errors';
import { locateHome } from '../protocol/home';
import { secureHome } from '../protocol/privacy';
import { Backend } from './backend';
import { Log } from './log';
import { currentPlatform } from './platform';
import { Listener } from './server/listener';

async function main(): Promise<void> {
  const home = secureHome(locateHome());
  const build = readBuild();
  const platform = currentPlatform(home);
  const log = new Log(home.log);
  const listener = new Listener(home, platform, log, build);
  if (!(await listener.start())) return listener.stop();

  log.info(`started: ${build.id} on Node ${process.versions.node}`);
  const { lifetime } = new Backend(home, platform, log, listener);
  for (const signal of ['SIGTERM', 'SIGINT'] as const)
    process.on(signal, () => lifetime.stop('signal'));
  // The end of a login is exactly what panes are meant to outlive.
  process.on('SIGHUP', () => log.info('ignored a hang-up'));
  // Panes share no state, so a fault in one's handling is no reason to end all the others.
  process.on('uncaughtException', (error) => log.fault('uncaught', error));
}

main().catch((error) => {
  // The client that launched us reads this as the log's last line.
  console.error(messageOf(error));
  process.exit(1);
});
