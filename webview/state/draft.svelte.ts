import { type Draft, isEmptyDraft, mergeDrafts } from '../../extension/protocol/draft';
import { formatCount } from '../../extension/protocol/format';
import type { PanelAttachment } from '../../extension/protocol/from-panel';
import { MAX_ATTACHMENTS, MAX_PROMPT_CHARS } from '../../extension/protocol/prompt-limits';
import type { HostMessage } from '../../extension/protocol/to-panel';
import { host } from './host';

/** An earlier release stored the draft in the webview's state. It is migrated into the first session that loads. */
const migrated = host.getState();

/** The content of the message box. The host stores it for each session. */
class MessageDraft {
  text = $state(migrated?.text ?? '');
  attachments = $state.raw(migrated?.attachments ?? []);
  private session = $state<string>();
  /** The content as the host last sent or received it. */
  private synced = $state.raw(mergeDrafts());
  /** Incremented to request the focus for the message box. */
  focusRequests = $state(0);

  get isEmpty(): boolean {
    return isEmptyDraft(this);
  }

  /** The limit that the draft exceeds, as an error message. */
  get validationError(): string | undefined {
    if (this.attachments.length > MAX_ATTACHMENTS)
      return `The message has ${this.attachments.length} attachments; the maximum is ${MAX_ATTACHMENTS}. Remove some.`;
    const chars = this.attachments.reduce((sum, item) => sum + (item.type === 'text' ? item.text.length : 0), 0);
    if (chars + this.text.length <= MAX_PROMPT_CHARS) return undefined;
    return `The message has ${formatCount(chars + this.text.length)} characters; the maximum is ${formatCount(MAX_PROMPT_CHARS)}. Save it as a file and give its path.`;
  }

  /** Prepends `text` to the current text, and appends `attachments`. */
  add(text: string, attachments: PanelAttachment[] = []): void {
    Object.assign(this, mergeDrafts({ text, attachments }, this));
    // Never takes the focus from the editor, where the user may be typing.
    if (document.hasFocus()) this.focus();
  }

  focus(): void {
    this.focusRequests++;
  }

  take(): Draft {
    const { text, attachments } = this;
    this.text = '';
    this.attachments = [];
    return { text, attachments };
  }

  load({ session, text, attachments = this.attachments, keepInput }: Extract<HostMessage, { type: 'draft' }>): void {
    const stored = { text, attachments };
    const isSwitch = session !== this.session;
    const shouldMerge = isSwitch && (keepInput || !this.session) && !this.isEmpty;
    if (isSwitch && !shouldMerge) this.sync();
    Object.assign(this, shouldMerge ? mergeDrafts(stored, this) : stored);
    this.session = session;
    this.synced = stored;
    if (migrated) host.setState(undefined);
  }

  /** Sends the content to the host if it differs from `synced`. */
  sync(): void {
    const { session, text, attachments, synced } = this;
    const hasSameAttachments = attachments === synced.attachments;
    if (!session || (text === synced.text && hasSameAttachments)) return;
    host.postMessage({ type: 'draft', session, text, attachments: hasSameAttachments ? undefined : attachments });
    this.synced = { text, attachments };
  }
}

export const draft = new MessageDraft();
