import type { Home } from '../../protocol/home';
import { procTable } from './proc-table';
import { psTable } from './ps-table';
import type { Platform } from './types';
import { unixPlatform } from './unix';
import { windowsPlatform } from './windows';

export function currentPlatform(home: Home): Platform {
  if (process.platform === 'win32') return windowsPlatform(home);
  // The variable lets the tests run on Linux the code that macOS depends on.
  const hasProc = process.platform === 'linux' && !process.env.EVERPANE_WITHOUT_PROC;
  return unixPlatform(hasProc ? procTable : psTable);
}
