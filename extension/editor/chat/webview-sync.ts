import type { Report } from '../../protocol/report';
import { type Row, MAX_ROWS_PER_UPDATE } from '../../protocol/rows';
import { maskSecrets } from '../../protocol/secrets';
import type { HostMessage, Status, Update } from '../../protocol/to-panel';
import type { SessionView } from './session-view';
import type { ViewLocation } from './types';

/** Masks secrets in a report, except in `command` and `url`, which are executed and not displayed. */
function maskReport(report: Report): Report {
  const mask = (key: string, value: unknown): unknown =>
    typeof value === 'string' && key !== 'command' && key !== 'url' ? maskSecrets(value) : value;
  return JSON.parse(JSON.stringify(report, mask)) as Report;
}

/** Synchronises one webview: tracks its state and sends deltas. */
export class WebviewSync {
  /** The session whose draft is in the webview's message box. */
  draftSession: string | undefined;
  private sequence = 0;
  private shown: { view: SessionView; generation: number } | undefined;
  private count = 0;
  private readonly dirty = new Set<number>();
  private streamed: { index: number; text: string } | undefined;
  private readonly statusJson = new Map<string, string>();
  private report: Report | undefined;

  constructor(
    readonly location: ViewLocation,
    readonly post: (message: HostMessage) => void,
  ) {}

  /** Makes the next update a full reset. */
  restart(): void {
    this.shown = this.draftSession = undefined;
  }

  /** Sends the draft of `view`, unless the webview already has it. */
  loadDraft({ agent, draft }: SessionView, keepInput: boolean): void {
    if (this.draftSession === agent.log.id) return;
    this.draftSession = agent.log.id;
    this.post({ type: 'draft', session: agent.log.id, ...draft.content, keepInput });
  }

  markDirty(view: SessionView, index: number): void {
    if (view === this.shown?.view) this.dirty.add(index);
  }

  /** @param requestedRange Rows that the webview requested. */
  flush(view: SessionView, status: Status, requestedRange?: { from: number; to: number }): void {
    const { entries, generation } = view.transcript;
    const reset =
      view !== this.shown?.view || generation !== this.shown.generation || this.dirty.size > MAX_ROWS_PER_UPDATE;
    if (reset) {
      this.shown = { view, generation };
      this.streamed = undefined;
      this.statusJson.clear();
      this.dirty.clear();
    }
    const range = reset
      ? { from: Math.max(0, entries.length - MAX_ROWS_PER_UPDATE), to: entries.length }
      : requestedRange;
    const sendInFull = new Set<number>();
    if (range)
      for (let i = range.from; i < Math.min(range.to, range.from + MAX_ROWS_PER_UPDATE); i++) sendInFull.add(i);

    const update: Update = { type: 'update', sequence: this.sequence + 1, count: entries.length, rows: [], status: {} };
    for (const index of new Set([...sendInFull, ...this.dirty])) {
      const entry = entries[index];
      if (entry) this.addRow(update, index, view.renderRow(entry), sendInFull.has(index));
    }
    this.dirty.clear();
    this.addStatus(update, status);
    const report = view.report?.content;
    if (reset || report !== this.report) update.report = report ? maskReport(report) : null;
    this.report = report;
    if (reset) update.reset = true;

    const { rows, append, count } = update;
    if (!rows.length && !append && count === this.count && update.report === undefined)
      if (!Object.keys(update.status).length) return;
    this.count = count;
    this.sequence++;
    this.post(update);
  }

  private addRow(update: Update, index: number, row: Row, sendInFull: boolean): void {
    const sent = this.streamed?.index === index ? this.streamed.text : undefined;
    const streaming = row.kind === 'reply' && row.eventId === undefined && index === update.count - 1;
    if (streaming) this.streamed = { index, text: row.text };
    else if (sent !== undefined) this.streamed = undefined;

    if (!streaming || sendInFull || sent === undefined || !row.text.startsWith(sent)) update.rows.push([index, row]);
    else if (row.text !== sent) update.append = [index, row.text.slice(sent.length)];
  }

  private addStatus(update: Update, status: Status): void {
    for (const [key, value] of Object.entries(status)) {
      const json = JSON.stringify(value);
      if (this.statusJson.get(key) !== json) Object.assign(update.status, { [key]: value });
      this.statusJson.set(key, json);
    }
  }
}
