// Everything that needs the agent core. `main.ts` loads this module after activation.
import * as vscode from 'vscode';
import { createServices } from '../agent/agent';
import type { Agent } from '../agent/types';
import { builtInCommands } from '../commands';
import { flushTelemetry } from '../usage/telemetry';
import { registerBackgroundNotifications } from './background';
import { loadReview } from './changes/load';
import { registerSaveReporter } from './documents';
import { createHost } from './host';
import { getAvailabilityKey } from './manifest';
import { showError } from './notify';
import { Sessions } from './sessions';
import { EditorSettings } from './settings';
import { StatusBarItem } from './status-bar';

/** Debounce interval: a step appends several events in a row. */
const REDRAW_DELAY_MS = 50;

export interface EditorCore {
  sessions: Sessions;
  /** Closes the sessions and flushes telemetry. */
  close(): Promise<void>;
}

/**
 * Calls `redraw` once initially and after any of `events`, debounced. Calls are serialised, so the latest result wins.
 */
function registerRedraw(events: vscode.Event<unknown>[], redraw: () => Promise<unknown>): vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  let pendingRedraw: Promise<unknown> = Promise.resolve();
  const schedule = (): void => {
    timer ??= setTimeout(() => {
      pendingRedraw = pendingRedraw
        .then(() => {
          timer = undefined;
          return redraw();
        })
        .catch(showError);
    }, REDRAW_DELAY_MS);
  };
  schedule();
  return vscode.Disposable.from(...events.map((event) => event(schedule)), { dispose: () => clearTimeout(timer) });
}

const availabilityByCommand = new Map<string, boolean>();

/** Updates the context keys of palette entries that depend on the provider. */
async function refreshPalette(agent: Agent): Promise<void> {
  for (const command of builtInCommands) {
    if (!command.palette || !command.available) continue;
    const available = await command.available(agent).catch(() => false);
    if (availabilityByCommand.get(command.name) === available) continue;
    availabilityByCommand.set(command.name, available);
    await vscode.commands.executeCommand('setContext', getAvailabilityKey(command.name), available);
  }
}

export function startCore(context: vscode.ExtensionContext): EditorCore {
  const settings = new EditorSettings();
  const sessions = new Sessions(createServices(createHost(context.secrets, settings)), context.workspaceState);
  context.subscriptions.push(registerSaveReporter());
  const statusBar = new StatusBarItem(sessions);
  const changes = [
    sessions.onDidChange,
    sessions.onDidProgress,
    settings.onDidChange,
    context.secrets.onDidChange,
    vscode.lm.onDidChangeChatModels,
  ];
  context.subscriptions.push(
    settings,
    statusBar,
    registerRedraw(changes, () => Promise.all([statusBar.refresh(), refreshPalette(sessions.active)])),
    registerRedraw([sessions.onDidChange, sessions.onDidChangeFile], async () => {
      if (sessions.active.log.getEventsByType('file_change').length) await loadReview(context, sessions);
    }),
    registerBackgroundNotifications(sessions),
  );
  sessions.restoreScheduledResumes();
  return {
    sessions,
    async close() {
      await sessions.close();
      await flushTelemetry();
    },
  };
}
