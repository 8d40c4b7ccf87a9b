import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { createEmptySavedSession } from '../agent/agent';
import type { Agent } from '../agent/types';
import { runCommand } from '../commands';
import type { Prompt } from '../session/content';
import { TRANSCRIPT_FILE } from '../session/log-file';
import { describeDirectoryMismatch, openSession, getSessionDirectory } from '../session/store';
import type { RunOutcome } from './outcome';
import { formatReport } from './report-text';

/** Makes session `id`, or a new one, the most recently modified, so that `--continue` selects it. */
function switchSession(agent: Agent, id: string | undefined): { text: string; sessionId?: string } {
  if (!agent.log.file) return { text: 'With --no-save there is no session to switch to.' };
  if (id) {
    const now = new Date();
    utimesSync(join(getSessionDirectory(id), TRANSCRIPT_FILE), now, now);
    const mismatch = describeDirectoryMismatch(openSession(id), agent.services.host.workspace.folders);
    const text = `Go on with --resume ${id}, or with --continue in its folder.`;
    return { text: mismatch ? `${mismatch}\n${text}` : text, sessionId: id };
  }
  const sessionId = createEmptySavedSession(agent.services.host.workspace.folders);
  return { text: `Started session ${sessionId}. Go on with --continue.`, sessionId };
}

/** Returns the text to print, or the prompt that the command expands to. */
export async function runSlashCommand(
  line: string,
  agent: Agent,
): Promise<(Partial<RunOutcome> & { text: string }) | { prompt: Prompt }> {
  const result = await runCommand(line, agent);
  switch (result.type) {
    case 'prompt':
      return { prompt: result.prompt };
    case 'report':
      return { text: formatReport(result.report), ...(result.failure && { ending: 'error', message: result.failure }) };
    case 'session':
      return result.deleted ? { text: `Deleted session ${agent.log.id}.` } : switchSession(agent, result.id);
    default:
      return { text: result.text };
  }
}
