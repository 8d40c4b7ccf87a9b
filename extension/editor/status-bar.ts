import * as vscode from 'vscode';
import type { Agent, ContextStatus } from '../agent/types';
import { formatCost, formatContextUsage, formatTokens, formatPlural } from '../protocol/format';
import { getCacheHitRate } from '../protocol/totals';
import { readValidSettings } from '../settings/setting-error';
import { getActionId } from './manifest';
import type { Sessions } from './sessions';

function formatContextLines({ model, contextUsage, limits }: ContextStatus, autoCompact: boolean): string[] {
  const percent = Math.round((100 * contextUsage.tokens) / contextUsage.limit);
  return [
    `Context: ${contextUsage.estimated ? 'about ' : ''}${formatPlural(contextUsage.tokens, 'token')}, ${percent}% of ${formatTokens(contextUsage.limit)}`,
    ...(limits.windowKnown || !model ? [] : ["The model's window is unknown; longwick.contextWindow sets it"]),
    ...(limits.limit < limits.window ? [`The limit is your cap; the window is ${formatTokens(limits.window)}`] : []),
    autoCompact ? `Compacts at ${formatTokens(limits.threshold)}` : 'Automatic compaction is off',
  ];
}

function formatCostLines({ contextUsage, nextMessage }: ContextStatus, { ledger: { total } }: Agent): string[] {
  if (total.requests === 0) return [];
  const rate = getCacheHitRate(total);
  const cached = rate === undefined ? '' : `, ${Math.round(100 * rate)}% of input from the cache`;
  return [
    `Session: about ${formatCost(contextUsage.cost)} for ${formatPlural(total.requests, 'request')}${cached}`,
    ...(total.unpriced ? [`Not counted: ${formatPlural(total.unpriced, 'request')} with no price`] : []),
    ...(nextMessage
      ? [
          `Next message: about ${formatCost(nextMessage.cost)}${nextMessage.expired ? ', as the cache has expired' : ''}`,
        ]
      : []),
  ];
}

/** The status-bar item: the active session's context against its limit, and its cost. */
export class StatusBarItem implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem('context', vscode.StatusBarAlignment.Right, 100);
  private expiryTimer: NodeJS.Timeout | undefined;

  constructor(private readonly sessions: Sessions) {
    this.item.name = 'Longwick Context';
    this.item.command = getActionId('openChat');
  }

  async refresh(): Promise<void> {
    const agent = this.sessions.active;
    const contextStatus = await agent.getContextStatus();
    if (agent !== this.sessions.active) return;
    const waiting = this.sessions.waiting.length;
    const lines = [
      `Longwick: ${contextStatus.model ? [contextStatus.model.name, contextStatus.effort].filter(Boolean).join(', ') : 'no model yet'}`,
      ...(waiting > 0 ? [`Waiting for your approval in ${formatPlural(waiting, 'session')}`] : []),
      ...contextStatus.warnings.map(({ text }) => text),
      ...this.formatDetails(contextStatus, agent),
    ];
    // Without a model the limit is a placeholder, so the "window unknown" marker is omitted.
    this.item.text = contextStatus.model
      ? formatContextUsage(contextStatus.contextUsage)
      : `${formatContextUsage({ ...contextStatus.contextUsage, windowKnown: true })} · no model`;
    for (const { kind, label } of contextStatus.warnings) if (kind !== 'context') this.item.text += ` · ${label}`;
    if (contextStatus.settingError) this.item.text = '$(warning) Longwick: invalid setting';
    this.item.tooltip = [...lines, 'Click to open the chat'].join('\n');
    this.item.accessibilityInformation = { label: lines.join('. '), role: 'button' };
    this.item.backgroundColor =
      waiting > 0 || contextStatus.warnings.length
        ? new vscode.ThemeColor('statusBarItem.warningBackground')
        : undefined;
    this.item.show();

    // The next message's price changes when the cache expires, which emits no event.
    clearTimeout(this.expiryTimer);
    const warmMs = (contextStatus.nextMessage?.warmUntil ?? 0) - Date.now();
    if (warmMs > 0) this.expiryTimer = setTimeout(() => void this.refresh(), warmMs + 1);
  }

  dispose(): void {
    clearTimeout(this.expiryTimer);
    this.item.dispose();
  }

  private formatDetails(contextStatus: ContextStatus, agent: Agent): string[] {
    if (contextStatus.settingError) return [contextStatus.settingError.message];
    const { autoCompact } = readValidSettings(agent.services.host.settings).settings;
    return [...formatContextLines(contextStatus, autoCompact), ...formatCostLines(contextStatus, agent)];
  }
}
