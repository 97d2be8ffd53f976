import { readBuild } from '../host/build';
import { secureHome } from '../host/privacy';
import { becomeDaemon } from '../host/processes/daemon';
import { locateHome } from '../host/state-directory';
import { messageOf } from '../protocol/errors';
import { Backend } from './backend';
import { reportExits, reportKeeperDeath } from './crash-report';
import { InstanceRecord } from './keeper-link/instance-record';
import { KeeperLink } from './keeper-link/keeper-link';
import { checkRecordFormat } from './keeper-link/records';
import { Log } from './log';
import { Listener } from './server/listener';

async function main(): Promise<void> {
  const home = secureHome(locateHome());
  const build = readBuild();
  const log = new Log(home.log);
  const signalled = new Promise<void>((resolve) => becomeDaemon('everpane-backend', home, resolve));
  const keeper = new KeeperLink();
  await keeper.ready;
  checkRecordFormat(keeper);
  const instance = new InstanceRecord(keeper, home, build);
  const listener = new Listener(home, log, build, keeper, instance);
  if (!(await listener.start())) {
    listener.stop();
    await keeper.endKeeper();
    process.exit(0);
  }

  log.info(`started: ${build.id} on Node ${process.versions.node}`);
  reportExits(home, log, keeper.exits);
  const backend = new Backend(home, log, keeper, instance, listener);
  await backend.takeOver();
  // Panes share no state, so a fault in one's handling is no reason to end all the others.
  process.on('uncaughtException', (error) => log.fault('uncaught', error));
  void Promise.race([signalled, keeper.stopping]).then(() => backend.lifetime.stop('signal'));
  await keeper.closed;
  if (!backend.lifetime.isStopping) reportKeeperDeath(home, log);
  backend.lifetime.stop('signal');
}

main().catch((error) => {
  // The client that launched us reads this as the log's last line.
  console.error(messageOf(error));
  process.exit(1);
});
