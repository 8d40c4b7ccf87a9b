import { isAbsolute } from 'node:path';
import { formatCost, formatTokens, formatPlural } from '../../protocol/format';
import type { ChangedFile, Row } from '../../protocol/rows';
import { maskSecrets } from '../../protocol/secrets';
import type { SessionEvent, TurnStopReason } from '../../session/events';
import { toWorkspacePath } from '../../base/workspace-path';
import { listChangedFiles, OMISSION_REASONS } from '../../workspace/changes';
import { formatBudgetAmount } from '../../agent/budgets';
import { formatRunUsage } from '../../usage/turn-usage';
import type { Entry } from './entries';
import { toBlockText, toLabelText, toStreamingText } from './screen-text';
import { type RowRenderContext, describeStep } from './steps';
import { COMPACTION_REASONS } from '../../compaction/reasons';
import type { Transcript } from './transcript';

/** "Undo all" also covers files that are not listed. */
export const MAX_LISTED_FILES = 100;
/** Longer text before a call is treated as an answer, not as narration. */
const MAX_NARRATION_CHARS = 400;

const ENDINGS: Record<TurnStopReason, string> = {
  end_turn: 'Done.',
  cancelled: 'Stopped.',
  max_tokens: 'The reply was cut off at the output limit.',
  refusal: 'The model declined to answer.',
  budget: 'A budget stopped this turn.',
  loop: 'The turn stopped because it repeated itself.',
  error: 'The turn failed.',
  interrupted: 'This turn was interrupted before it finished.',
};

function formatSavings({ savedPerStep, rewriteCost }: SessionEvent<'fold'>): string {
  const cost = formatCost(rewriteCost);
  return `Saves ~${formatCost(savedPerStep)} a step${cost === formatCost(0) ? '' : `; cost ~${cost} once`}.`;
}

function buildCompactionRow({ event, undone, editedText }: Extract<Entry, { kind: 'compaction' }>): Row {
  const sizes = `${formatTokens(event.tokensBefore)} → ${formatTokens(event.tokensAfter)} tokens`;
  const reason = COMPACTION_REASONS[event.trigger];
  if (event.type === 'summary') {
    const displaced = event.displacedMessages;
    return {
      kind: 'summary',
      eventId: event.id,
      heading: `Summarised ${reason}: ${sizes}`,
      text: maskSecrets(editedText ?? event.text),
      note: displaced
        ? `${formatPlural(displaced, 'message')} of yours had to be shortened or left out. The model can read each one back.`
        : undefined,
      undone,
    };
  }
  const text =
    event.type === 'fold'
      ? `Folded ${formatPlural(event.steps, 'step')} ${reason}: ${sizes}. ${formatSavings(event)}`
      : `Trimmed ${formatPlural(Object.keys(event.texts).length, 'old result')} ${reason}: ${sizes}.`;
  return { kind: 'line', icon: 'fold', ...(undone ? { text: `${text} Undone.` } : { text, undo: event.id }) };
}

function buildChoiceRow(event: SessionEvent<'model' | 'plan_mode' | 'pin'>): Row {
  if (event.type === 'pin') return { kind: 'line', icon: 'pinned', text: `Pinned: ${toLabelText(event.text)}` };
  if (event.type === 'plan_mode')
    return { kind: 'line', icon: 'checklist', text: `Plan mode ${event.on ? 'on: nothing can be changed' : 'off'}` };
  if (event.notice) return { kind: 'line', icon: 'arrow-swap', text: toBlockText(event.notice) };
  return { kind: 'line', icon: 'chip', text: `Model: ${event.model}${event.effort ? `, ${event.effort} effort` : ''}` };
}

function buildEndingRow(
  { ending, message, remedy, resetsAt, budgetRaise }: SessionEvent<'turn_end'>,
  open: boolean,
): Row {
  const resumable = ending === 'cancelled' || ending === 'interrupted' || ending === 'loop';
  return {
    kind: 'ending',
    failed: !resumable && ending !== 'budget',
    ...(ending === 'budget' && { paused: true }),
    ...(!open && { resolved: true }),
    ...(budgetRaise && { remedyLabel: `Raise to ${formatBudgetAmount(budgetRaise.key, budgetRaise.to)} and continue` }),
    ...(open && resetsAt && resetsAt > Date.now() && { resetsAt }),
    text: toBlockText(message ?? ENDINGS[ending]),
    remedy: open ? (remedy ?? (resumable ? 'retry' : undefined)) : undefined,
  };
}

/** A skill's body is logged as a note directly before the prompt that invokes it. */
function getSentText({ text, parent }: SessionEvent<'user'>, { log }: Transcript): string {
  const previous = parent === null ? undefined : log.get(parent);
  return previous?.type === 'note' && isAbsolute(previous.key) ? `${previous.text}\n\n${text}` : text;
}

/** Formats an entry as a row for the webview. */
export function buildRow(entry: Entry, transcript: Transcript, session: RowRenderContext): Row {
  switch (entry.kind) {
    case 'user': {
      const { id, text, typed, attachments = [] } = entry.event;
      return {
        kind: 'user',
        eventId: id,
        text: toBlockText(typed ?? text),
        ...(typed && { sentText: toBlockText(getSentText(entry.event, transcript)) }),
        attachments: attachments.map(({ label, type }) => ({ label: toLabelText(label), image: type === 'image' })),
        pinned: transcript.pins.has(id),
      };
    }
    case 'reply': {
      const { eventId } = entry;
      const streaming = eventId === undefined && entry === transcript.entries.at(-1);
      const text = streaming ? toStreamingText(entry.text) : maskSecrets(entry.text);
      const narration = Boolean(entry.beforeCalls) && text.length <= MAX_NARRATION_CHARS;
      return { kind: 'reply', eventId, text, pinned: transcript.pins.has(eventId ?? -1), narration };
    }
    case 'work':
      return { kind: 'work', steps: entry.steps.map((step) => describeStep(step, transcript, session)) };
    case 'changes': {
      const sets = listChangedFiles(transcript.log, entry.turnStart, entry.turnEnd);
      const files = sets.slice(0, MAX_LISTED_FILES).map(({ path, before, after, undone, omitted }): ChangedFile => {
        const change = before === null ? 'created' : after === null ? 'deleted' : 'edited';
        return {
          path: toWorkspacePath(session, path),
          change,
          undone,
          ...(omitted && { omission: OMISSION_REASONS[omitted] }),
        };
      });
      return { kind: 'changes', turnEnd: entry.turnEnd, files, total: sets.length };
    }
    case 'compaction':
      return buildCompactionRow(entry);
    case 'choice':
      return buildChoiceRow(entry.event);
    case 'usage':
      return { kind: 'line', icon: 'pulse', text: formatRunUsage(entry.run) };
    case 'ending':
      return buildEndingRow(entry.event, entry.event.id === transcript.openEnding);
  }
}
