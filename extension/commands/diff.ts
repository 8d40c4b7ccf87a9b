import { getErrorMessage } from '../base/errors';
import { toWorkspacePath } from '../base/workspace-path';
import { maskSecrets } from '../protocol/secrets';
import type { ReadonlySessionLog } from '../session/readonly-log';
import { type FileChangeSet, listSessionChanges } from '../workspace/changes';
import { readOwnVersions } from '../workspace/file-versions';
import { expectNoArgument } from './arguments';
import type { Command } from './types';

const DIFF_TIMEOUT_MS = 2000;

async function formatFileDiff(log: ReadonlySessionLog, set: FileChangeSet): Promise<string> {
  const { structuredPatch, formatPatch, FILE_HEADERS_ONLY } = await import('diff');
  const name = toWorkspacePath(log, set.path);
  let versions;
  try {
    versions = await readOwnVersions(log, set);
  } catch (error) {
    return `${name} changed. ${getErrorMessage(error)}\n`;
  }
  const { before, after } = versions;
  const [beforeMode, afterMode] = [before?.mode?.toString(8), after?.mode?.toString(8)];
  const modeLine =
    beforeMode && afterMode && beforeMode !== afterMode ? `Mode of ${name}: ${beforeMode} to ${afterMode}\n` : '';
  if (before && after ? before.content.equals(after.content) : before === after) return modeLine;
  const [oldName, newName] = [before ? `a/${name}` : '/dev/null', after ? `b/${name}` : '/dev/null'];
  if (before?.content.includes(0) || after?.content.includes(0))
    return `${modeLine}Binary files ${oldName} and ${newName} differ\n`;
  const [oldText, newText] = [before?.content.toString() ?? '', after?.content.toString() ?? ''];
  const options = { context: 3, timeout: DIFF_TIMEOUT_MS };
  const patch = structuredPatch(oldName, newName, oldText, newText, undefined, undefined, options);
  return modeLine + (patch ? formatPatch(patch, FILE_HEADERS_ONLY) : `${name} has too many changes to show.\n`);
}

export const diffCommand: Command = {
  name: 'diff',
  description: 'Show all that this session changed in files',
  palette: "Show the Session's Changes (/diff)",
  async run(argument, agent) {
    expectNoArgument(diffCommand, argument);
    await agent.updateFileChanges();
    let text = '';
    for (const set of listSessionChanges(agent.log)) text += await formatFileDiff(agent.log, set);
    if (!text) return { type: 'notice', text: 'This session has no file changes that are still in effect.' };
    text = maskSecrets(agent.services.redactor.redactText(text));
    return { type: 'document', language: 'diff', text, readOnlyName: 'session.diff' };
  },
};
