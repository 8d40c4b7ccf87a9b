import * as vscode from 'vscode';
import type { Agent } from '../agent/types';
import type { SessionEvent, TurnStopReason } from '../session/events';
import { getSessionTitle } from '../session/store';
import { getActionId } from './manifest';
import { toPlainText, showError } from './notify';
import type { BackgroundSessionEvent, Sessions } from './sessions';

const OPEN_ACTION = 'Open Session';
const RESUME_ACTION = 'Resume Now';
const SUCCESSFUL_ENDINGS: (TurnStopReason | undefined)[] = ['end_turn', undefined];

const findLastTurnEnd = ({ log }: Agent): SessionEvent<'turn_end'> | undefined =>
  log.branch.findLast((event) => event.type === 'turn_end');

function showNotification({ agent, kind }: BackgroundSessionEvent): Thenable<string | undefined> {
  const title = `Longwick: "${toPlainText(getSessionTitle(agent.log))}"`;
  if (kind === 'approval')
    return vscode.window.showWarningMessage(
      `${title} needs your ${agent.questions.pending ? 'answer' : 'approval'}.`,
      OPEN_ACTION,
    );
  if (kind === 'missed-resume')
    return vscode.window.showWarningMessage(
      `${title} did not resume, because this window was closed when its limit reset.`,
      RESUME_ACTION,
      OPEN_ACTION,
    );
  const end = findLastTurnEnd(agent);
  return SUCCESSFUL_ENDINGS.includes(end?.ending)
    ? vscode.window.showInformationMessage(`${title} has finished.`, OPEN_ACTION)
    : vscode.window.showWarningMessage(`${title} stopped. ${toPlainText(end?.message ?? '')}`, OPEN_ACTION);
}

/** Shows a notification when an unattended session needs the user or ends its turn. */
export function registerBackgroundNotifications(sessions: Sessions): vscode.Disposable {
  return sessions.onBackgroundEvent(async (event) => {
    const lastTurnEndId = findLastTurnEnd(event.agent)?.id;
    const action = await showNotification(event);
    if (!action) return;
    try {
      sessions.open(event.agent.log.id);
      // The notification can outlive the stopped turn.
      if (action === RESUME_ACTION && findLastTurnEnd(sessions.active)?.id === lastTurnEndId)
        sessions.active.retry().catch(showError);
      await vscode.commands.executeCommand(getActionId('openChat'));
    } catch (error) {
      showError(error);
    }
  });
}
