import { Missing, main, npmRun, run } from './tools/programs';
import { obtainImage } from './vm/image';

main(() => {
  obtainImage();
  if (!npmRun('package')) throw new Missing('The extension could not be packed.');
  const vitest = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'test/vm/vitest.config.mts'];
  process.exitCode = run(process.execPath, [...vitest, ...process.argv.slice(2)]) ? 0 : 1;
});
