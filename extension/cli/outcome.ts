import type { Agent, TurnOutcome } from '../agent/types';
import { UsageError, getErrorMessage } from '../base/errors';
import { toWorkspacePath } from '../base/workspace-path';
import { formatContextUsage, formatPlural } from '../protocol/format';
import { formatRunUsage, getTurnIndex } from '../usage/turn-usage';
import { getChangeKind, listChangedFiles } from '../workspace/changes';
import type { OneShotOptions } from './arguments';
import { printToStdout, printToStderr, printJson } from './terminal';

/** The result of a turn or a slash command. */
export interface RunOutcome extends TurnOutcome {
  /** Set by a command that switched sessions. */
  sessionId?: string;
  badUsage?: boolean;
}

/** One command can change thousands of files. */
const MAX_LISTED_FILES = 100;

export function toFailureOutcome(error: unknown): RunOutcome {
  return { ending: 'error', text: '', message: getErrorMessage(error), badUsage: error instanceof UsageError };
}

export function printJsonOutcome(outcome: RunOutcome, agent?: Agent, previousEventId = -1): void {
  const { input = 0, cacheRead = 0, output = 0, cost = 0 } = agent?.ledger.getTotalsSince(previousEventId) ?? {};
  printJson({
    result: outcome.text,
    session_id: outcome.sessionId ?? agent?.log.id ?? null,
    stop_reason: outcome.ending,
    estimated_cost: cost,
    usage: { input_tokens: input, cached_input_tokens: cacheRead, output_tokens: output, total_tokens: input + output },
    error: outcome.message,
    resets_at: outcome.resetsAt && new Date(outcome.resetsAt).toISOString(),
  });
}

function hasRefusedCalls(agent: Agent, previousEventId: number): boolean {
  const isNew = ({ id }: { id: number }): boolean => id > previousEventId;
  const subLogs = agent.log
    .getEventsByType('delegation')
    .filter(isNew)
    .map((delegation) => agent.getSubAgentLog(delegation.agent));
  return [
    ...agent.log.getEventsByType('tool_result').filter(isNew),
    ...subLogs.flatMap((log) => log.getEventsByType('tool_result')),
  ].some(({ outcome }) => outcome === 'refused');
}

function printChangedFiles({ log, workspace }: Agent, previousEventId: number): void {
  const changes = listChangedFiles(log, previousEventId + 1).filter(
    ({ before, after, omitted }) => omitted || before !== after,
  );
  if (!changes.length) return;
  printToStderr(`Changed ${formatPlural(changes.length, 'file')}:`);
  for (const change of changes.slice(0, MAX_LISTED_FILES))
    printToStderr(
      `  ${getChangeKind(change).padEnd(8)} ${toWorkspacePath(workspace, change.path).replaceAll('\n', '\\n')}`,
    );
  if (changes.length > MAX_LISTED_FILES)
    printToStderr(`  and ${changes.length - MAX_LISTED_FILES} more, which /diff lists`);
}

/** `previousEventId` is the id of the last event before this run. */
export async function printOutcome(
  outcome: RunOutcome,
  agent: Agent,
  previousEventId: number,
  options: OneShotOptions,
): Promise<void> {
  if (options.json) printJsonOutcome(outcome, agent, previousEventId);
  else if (outcome.text) printToStdout(outcome.text);
  if (outcome.ending !== 'end_turn') printToStderr(`longwick: ${outcome.message ?? 'Stopped.'}`);

  const raise = outcome.budgetRaise;
  if (raise) printToStderr(`To go on: longwick config set ${raise.key} ${raise.to}, then a prompt with --continue.`);
  else if (outcome.resetsAt)
    printToStderr(`To go on: a prompt with --continue after ${new Date(outcome.resetsAt).toISOString()}.`);

  const { log, ledger } = agent;
  const { planMode, turnCount } = agent.getBranchSnapshot();
  const { requests, unpriced } = ledger.getTotalsSince(previousEventId);
  if (hasRefusedCalls(agent, previousEventId) && !options.approveAll && !planMode)
    printToStderr('Some calls were refused. --yes, or the approvals and allowCommands settings, would allow them.');
  if (unpriced && unpriced < requests) printToStderr('Warning: the cost leaves out a model that has no price.');
  if (requests && outcome.ending === 'end_turn')
    for (const { kind, text } of (await agent.getContextStatus({ pricesNextMessage: false })).warnings)
      if (kind !== 'context') printToStderr(`Warning: ${text}`);
  if (options.json) return;
  // Without --continue, a command such as /pin or /model applies to a new session, which the user may not intend.
  if (previousEventId < 0 && log.file && log.events.length && !turnCount)
    printToStderr('That started a new session, which --continue goes on with.');
  printChangedFiles(agent, previousEventId);
  for (const [turnEndId, run] of getTurnIndex(log).runs)
    if (turnEndId > previousEventId && run.totals.input) printToStderr(`Turn: ${formatRunUsage(run)}`);
  if (requests)
    printToStderr(formatContextUsage((await agent.getContextStatus({ pricesNextMessage: false })).contextUsage));
}
