import { procTable } from './proc-table';
import type { ProcessTable } from './table-types';
import { psTable } from './ps-table';

/** Windows has no process groups, and shows nothing of another process's directory. */
const noTable: ProcessTable = {
  cheap: false,
  entry: () => undefined,
  directory: () => undefined,
  groupIsAlive: () => false,
};

/** The variable lets the tests run on Linux the code that macOS depends on. */
export const hasProc = process.platform === 'linux' && !process.env.EVERPANE_WITHOUT_PROC;

export const processTable = process.platform === 'win32' ? noTable : hasProc ? procTable : psTable;
