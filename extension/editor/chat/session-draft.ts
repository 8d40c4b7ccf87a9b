import type { Agent } from '../../agent/types';
import { getErrorMessage } from '../../base/errors';
import { logError } from '../../base/logger';
import { type Draft, isEmptyDraft, mergeDrafts } from '../../protocol/draft';
import type { Attachment, Prompt } from '../../session/content';
import { DraftFile } from './draft-file';

/** Each save rewrites the attachments too, so keystrokes are batched. */
const SAVE_DELAY_MS = 200;

/**
 * A session's unsent text: the message box, prompts that are returning to it, and the agent's queue.
 * All three are saved to disk, and are restored into the message box when the session is next opened.
 */
export class SessionDraft {
  /** Attachments that each send recreates, and that are therefore not restored: `@` mentions and the editor context. */
  readonly derived = new WeakSet<Attachment>();
  content = mergeDrafts();
  private returned: Draft[] = [];
  private readonly file: DraftFile;
  private saveTimer: NodeJS.Timeout | undefined;
  private keysLoaded: Promise<void> | undefined;
  private hasSaveFailed = false;

  constructor(
    private readonly agent: Agent,
    private readonly listener: { onChange(): void; onWarning(text: string): void },
  ) {
    this.file = new DraftFile(agent.log.id, agent.workspace.folders, agent.services.redactor);
    try {
      this.content = mergeDrafts(...this.file.read());
    } catch (error) {
      listener.onWarning(`Cannot restore the draft from ${this.file.path}: ${getErrorMessage(error)}`);
    }
    let lastQueue = agent.queuedPrompts;
    agent.subscribe((event) => {
      if (event.type === 'returned') this.add(...event.prompts);
      else if (agent.queuedPrompts !== lastQueue) this.scheduleSave();
      lastQueue = agent.queuedPrompts;
    });
  }

  update(content: Draft): void {
    this.content = content;
    this.scheduleSave();
  }

  /** Returns `prompts` to the message box. Once the keys are loaded they are saved at once, because the window may be closing. */
  add(...prompts: Prompt[]): void {
    this.returned.push(...prompts.map((prompt) => this.toDraft(prompt)));
    if (this.agent.services.redactor.hasLoadedKeys) this.save();
    else this.scheduleSave();
    this.listener.onChange();
  }

  /** Merges the returned prompts into `content`, and returns them newest first, because the webview prepends each. */
  takeReturned(): Draft[] {
    if (this.returned.length) this.content = mergeDrafts(...this.returned, this.content);
    return this.returned.splice(0).reverse();
  }

  /** Runs a scheduled save now. */
  flush(): void {
    if (this.saveTimer) this.save();
  }

  private toDraft({ text, typed, attachments = [] }: Prompt): Draft {
    return { text: typed ?? text, attachments: attachments.filter((attachment) => !this.derived.has(attachment)) };
  }

  private scheduleSave(): void {
    // Before the first turn the redactor has no keys, so a key in the draft would reach the disk.
    const keysLoaded = (this.keysLoaded ??= this.agent.services.redactor
      .refreshKeys()
      .catch((error: unknown) => logError('Loading the keys to redact from the draft failed', error)));
    this.saveTimer ??= setTimeout(() => void keysLoaded.then(() => this.flush()), SAVE_DELAY_MS).unref();
  }

  private save(): void {
    clearTimeout(this.saveTimer);
    this.saveTimer = undefined;
    const drafts = [...this.returned, ...this.agent.queuedPrompts.map((prompt) => this.toDraft(prompt)), this.content];
    try {
      this.file.write(drafts.filter((draft) => !isEmptyDraft(draft)));
      this.hasSaveFailed = false;
    } catch (error) {
      if (!this.hasSaveFailed)
        this.listener.onWarning(
          `Cannot save the draft (${getErrorMessage(error)}). Copy it before you reload the window.`,
        );
      this.hasSaveFailed = true;
    }
  }
}
