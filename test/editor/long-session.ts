import { createSession } from '../../extension/session/store';

/** Saves a session of short questions and answers where that editor will find it, and returns its id. */
export function saveLongSession({ home, directory }: { home: string; directory: string }, messages: number) {
  const before = process.env.XDG_STATE_HOME;
  process.env.XDG_STATE_HOME = `${home}/.local/state`;
  const log = createSession([directory]);
  const release = log.acquireLock();
  try {
    for (let turn = 0; turn < messages / 2; turn++) {
      const text = `Answer ${turn}. It has **some** \`Markdown\`.`;
      log.append({ type: 'user', text: `Question ${turn}?` });
      log.append({
        type: 'reply',
        model: 'anthropic/claude-sonnet-5-6',
        blocks: [{ type: 'text', text }],
        stop: 'end',
      });
      log.append({ type: 'turn_end', ending: 'end_turn' });
    }
    return log.id;
  } finally {
    release();
    if (before === undefined) delete process.env.XDG_STATE_HOME;
    else process.env.XDG_STATE_HOME = before;
  }
}
