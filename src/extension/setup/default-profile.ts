import * as vscode from 'vscode';
import {
  DEFAULT_PROFILE_SETTING,
  PROFILE,
  everpaneSettings,
  isDefaultProfile,
  terminalSettings,
} from '../settings';
import { activeFolder } from '../shell/directory';
import { findProfile } from '../shell/profile';

const OFFERED = 'offeredDefaultProfile';

/** Makes every new terminal a pane, with the shell that new terminals have had so far. */
export async function makeDefaultProfile(): Promise<void> {
  const { Global } = vscode.ConfigurationTarget;
  const previous = terminalSettings().inspect<string>(DEFAULT_PROFILE_SETTING)?.globalValue;
  // Another extension's profile names no shell that a pane could run.
  if (previous && findProfile(previous, activeFolder()) && !everpaneSettings().get('profile'))
    await everpaneSettings().update('profile', previous, Global);
  await terminalSettings().update(DEFAULT_PROFILE_SETTING, PROFILE.title, Global);
  void (isDefaultProfile()
    ? vscode.window.showInformationMessage(
        'Everpane is now the default terminal profile. New terminals will outlive the editor.',
      )
    : vscode.window.showWarningMessage(
        "Everpane is now your default terminal profile, but this workspace's settings choose " +
          `another. Remove terminal.integrated.${DEFAULT_PROFILE_SETTING} from them.`,
      ));
}

/** Asks once, whatever the answer. */
export async function offerDefaultProfile(context: vscode.ExtensionContext): Promise<void> {
  if (context.globalState.get(OFFERED)) return;
  await context.globalState.update(OFFERED, true);
  if (isDefaultProfile()) return;
  const choice = await vscode.window.showInformationMessage(
    'Make Everpane the default terminal profile? New terminals will then outlive the editor.',
    'Make Default',
    'Learn More',
  );
  if (choice === 'Make Default') await makeDefaultProfile();
  if (choice === 'Learn More') await openWalkthrough(`${context.extension.id}#start`);
}

/** The editor loads extensions' walkthroughs only as it opens one, so a first request shows its own. */
async function openWalkthrough(id: string): Promise<void> {
  await vscode.commands.executeCommand('workbench.action.openWalkthrough');
  await vscode.commands.executeCommand('workbench.action.openWalkthrough', id);
}
