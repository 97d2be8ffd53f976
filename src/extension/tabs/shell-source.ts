import * as vscode from 'vscode';
import { EverpaneError, type Size } from '../../client';
import { codeOf, messageOf } from '../../protocol/errors';
import { describeExit } from '../../protocol/signals';
import { plain, showError } from '../notices';
import { historyLimits } from '../settings';
import type { PaneEnd, Sequel } from '../terminal/source';
import { labelOf } from './label';
import { currentWorkspace, placeKey } from './notes';
import type { Tab, TabServices } from './tab';

/** Starts the user's shell in a new pane for this tab. */
export async function spawnShell(
  { backend, launcher }: TabServices,
  tab: Tab,
  { cwd, name, size }: { cwd: string; name: string | undefined; size: () => Promise<Size> },
): Promise<string> {
  const [client, program] = await Promise.all([backend.client(), launcher.shell(cwd, tab.nonce)]);
  try {
    const pane = await client.spawn({
      ...program,
      cwd,
      name,
      size: await size(),
      origin: 'editor',
      workspace: currentWorkspace(),
      history: historyLimits(),
      meta: { ...tab.notes, initialCwd: cwd, [placeKey()]: tab.place },
    });
    return pane.id;
  } catch (error) {
    if (codeOf(error) !== 'ProgramNotFound') throw error;
    const advice = 'Check the setting everpane.profile, and the profile that it names.';
    throw new EverpaneError('ProgramNotFound', `${messageOf(error)} ${advice}`);
  }
}

/** What the end of its pane means for a shell's tab. */
export async function afterShell(services: TabServices, tab: Tab, end: PaneEnd): Promise<Sequel> {
  const offerShell = (what: string): Sequel => ({
    type: 'ask',
    message: `${what} Press Enter to start a new shell here.`,
    answer: () => revive(services, tab),
  });
  const pane = tab.pane;
  switch (end.reason) {
    case 'closed':
      return { type: 'close' };
    case 'missing':
      return {
        type: 'ask',
        message: 'The backend no longer has this pane. Press Enter to close the tab.',
        answer: () => Promise.resolve({ type: 'close' }),
      };
    case 'lost':
      return end.stopped ? offerShell('The backend was stopped.') : revive(services, tab);
    case 'exited':
      if (pane && (pane.origin !== 'editor' || !tab.sawRunning))
        return offerShell(`The program ${describeExit(end)}.`);
      if (pane) await (await services.backend.pane(pane.id)).close();
      return { type: 'close', exitCode: end.exitCode ?? undefined };
  }
}

async function revive({ backend, launcher }: TabServices, tab: Tab): Promise<Sequel> {
  const { pane } = tab;
  if (!pane) return { type: 'attach' };
  const program = await launcher.shell(pane.cwd, tab.nonce);
  const handle = await backend.pane(pane.id);
  try {
    const { interrupted } = await handle.revive(program);
    await handle.update({ meta: { nonce: tab.nonce } });
    if (interrupted) offerAgain(tab, interrupted).catch(showError);
  } catch (error) {
    // Another window on this workspace was quicker.
    if (codeOf(error) !== 'PaneRunning') throw error;
  }
  return { type: 'attach' };
}

async function offerAgain(tab: Tab, command: string): Promise<void> {
  const where = tab.pane?.name ? `the pane "${labelOf(tab.pane)}"` : 'a pane';
  const message = plain(`This was running in ${where} when its backend ended: ${command}`);
  const choice = await vscode.window.showInformationMessage(message, 'Run Again');
  const { terminal, pane } = tab;
  if (!choice || !terminal || terminal.exitStatus) return;
  terminal.show();
  if (pane?.busy) throw new Error('The command was not run, because the pane is busy.');
  // Shell integration first clears whatever has been typed at the prompt.
  if (terminal.shellIntegration) terminal.shellIntegration.executeCommand(command);
  else terminal.sendText(command);
}
