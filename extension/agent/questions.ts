import type { UserQuestion, UserAnswer } from '../tools/types';

export interface PendingQuestion extends UserQuestion {
  id: number;
}

/** Shared by all sessions, so that a stale answer cannot match another question. */
let lastId = 0;

/** The unanswered questions, shown one at a time. Concurrent MCP calls can each ask one. */
export class Questions {
  private entries: { question: PendingQuestion; resolve(answer: UserAnswer): void }[] = [];

  constructor(private readonly onChange: () => void) {}

  get pending(): PendingQuestion | undefined {
    return this.entries[0]?.question;
  }

  /** Resolves with the answer, or rejects with the reason of an aborted `signal`. */
  async askQuestion(question: UserQuestion, signal: AbortSignal): Promise<UserAnswer> {
    signal.throwIfAborted();
    const id = ++lastId;
    const onAbort = (): void => this.answerQuestion(id, { type: 'skipped' });
    signal.addEventListener('abort', onAbort);
    const answer = await new Promise<UserAnswer>((resolve) => {
      this.entries.push({ question: { ...question, id }, resolve });
      this.onChange();
    });
    signal.removeEventListener('abort', onAbort);
    signal.throwIfAborted();
    return answer;
  }

  /** Does nothing if question `id` is no longer pending. */
  answerQuestion(id: number, answer: UserAnswer): void {
    const entry = this.entries.find(({ question }) => question.id === id);
    if (!entry) return;
    entry.resolve(answer);
    this.entries = this.entries.filter((other) => other !== entry);
    this.onChange();
  }
}
