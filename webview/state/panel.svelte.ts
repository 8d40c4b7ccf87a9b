import { SvelteMap, SvelteSet } from 'svelte/reactivity';
import type { Action } from '../../extension/protocol/from-panel';
import type { HostMessage, Match, Update } from '../../extension/protocol/to-panel';
import { draft } from './draft.svelte';
import { queryHost, host, resolveQuery } from './host';
import { EMPTY_VIEW, reduceView } from './reducer';

/**
 * The host's view model and the UI state. UI state is kept here because row components unmount as they scroll out of
 * view.
 */
class Panel {
  view = $state.raw(EMPTY_VIEW);
  /** Whether the transcript scrolls to its end as it grows. */
  isAutoScrolling = $state(true);
  isProviderFormOpen = $state(false);
  readonly expandedKeys = new SvelteSet<string>();
  /** The text of each message or summary that is being edited, by event id. */
  readonly edits = new SvelteMap<number, string>();
  activeMatch = $state.raw<{ text: string; match: Match } | undefined>();

  get busy(): boolean {
    return (this.view.status?.activity.state ?? 'idle') !== 'idle';
  }

  toggleExpanded(key: string): void {
    // Disables auto-scroll, so that the expanded item stays in position.
    this.isAutoScrolling = false;
    if (!this.expandedKeys.delete(key)) this.expandedKeys.add(key);
  }

  async startEditing(eventId: number): Promise<void> {
    const text = await queryHost({ kind: 'source', eventId });
    if (text !== undefined) this.edits.set(eventId, text);
  }

  applyUpdate(update: Update): void {
    const before = this.view;
    this.view = reduceView(before, update);
    if (this.view.isOutOfSync && !before.isOutOfSync) host.postMessage({ type: 'ready' });
    if (!update.reset) return;
    this.isAutoScrolling = true;
    if (before.status?.session.id === this.view.status?.session.id) return;
    this.expandedKeys.clear();
  }

  /** Unfinished edits of the session that is closing become part of its draft. */
  loadDraft(message: Extract<HostMessage, { type: 'draft' }>): void {
    if (message.session !== this.view.status?.session.id) {
      for (const text of this.edits.values()) draft.add(text);
      this.edits.clear();
    }
    draft.load(message);
  }
}

export const panel = new Panel();

export function dispatchAction(action: Action): void {
  host.postMessage({ type: 'act', session: panel.view.status?.session.id ?? '', action });
}

/**
 * Dispatches `action` and focuses the message box. For a button that is removed when pressed, and would lose the focus.
 */
export function dispatchAndFocusInput(action: Action): void {
  dispatchAction(action);
  draft.focus();
}

/** Focuses the open report's search field, or the message box if there is no such field or the box has a draft. */
export function focusDefaultField(): void {
  const field = document.querySelector<HTMLElement>('[data-report-filter]');
  if (field && draft.isEmpty) field.focus();
  else draft.focus();
}

export function connectToHost(): void {
  window.addEventListener('message', ({ data: message }: MessageEvent<HostMessage>) => {
    if (message.type === 'update') panel.applyUpdate(message);
    else if (message.type === 'answer') resolveQuery(message.id, message.value);
    else if (message.type === 'draft') panel.loadDraft(message);
    else if (message.type === 'focus' && !panel.isProviderFormOpen) focusDefaultField();
    else if (message.type === 'openProviderForm') panel.isProviderFormOpen = true;
    else if (message.type === 'compose') draft.add(message.text, message.attachments);
  });
  host.postMessage({ type: 'ready' });
}
