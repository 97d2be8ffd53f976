import type { METHODS } from '../../../protocol/methods';
import { AUTOMATION_HANDLERS } from './automation';
import { BACKEND_HANDLERS } from './backend';
import type { Handlers } from './handler';
import { PANE_HANDLERS } from './pane';
import { READING_HANDLERS } from './reading';

/** What each request does. The compiler holds this table to the protocol's. */
export const HANDLERS: Handlers<typeof METHODS> = {
  ...BACKEND_HANDLERS,
  ...PANE_HANDLERS,
  ...READING_HANDLERS,
  ...AUTOMATION_HANDLERS,
};
