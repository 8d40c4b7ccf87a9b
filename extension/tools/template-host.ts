// Runs the !`command` and @file references of commands and skills under the same approvals as the model's calls.
import { randomUUID } from 'node:crypto';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { getErrorMessage, UserError } from '../base/errors';
import { tryStat } from '../base/file-system';
import { toWorkspacePath } from '../base/workspace-path';
import type { TemplateHost } from '../instructions/placeholders';
import type { Attachment } from '../session/content';
import { getOutputSizes } from '../spill/sizes';
import { getWorkingDirectory } from '../workspace/paths';
import { normalizeTerminalOutput } from '../workspace/processes/terminal-output';
import { readFile } from './files/read-file';
import { runApprovedCommand } from './shell/shell';
import type { ToolContext } from './types';

/** Runs `work` with a tool context. A front end creates that context only when a template needs it. */
export type ToolContextProvider = <Result>(work: (context: ToolContext) => Promise<Result>) => Promise<Result>;

async function captureOutput(command: string, context: ToolContext): Promise<string> {
  // The handle names the output file, and one template can run several commands.
  const handle = `inline-${randomUUID().slice(0, 8)}`;
  const job = await runApprovedCommand({ command }, { ...context, handle }).catch((error: unknown) => {
    throw new UserError('command_not_run', `The command \`${command}\` did not run. ${getErrorMessage(error)}`, {
      cause: error,
    });
  });
  const state = job.finished ? job.ending : 'timed out';
  if (!job.finished) await job.stop();
  context.signal.throwIfAborted();
  const tail = job.output.getTail(getOutputSizes(context).readBack, 0);
  return [
    tail.length < job.output.chars && `[Only the end is shown. The whole output is in ${job.output.path}.]`,
    normalizeTerminalOutput(tail).trimEnd(),
    state !== 'exit 0' && `[${state}]`,
  ]
    .filter(Boolean)
    .join('\n');
}

async function readAttachments(path: string, context: ToolContext): Promise<Attachment[]> {
  const label = toWorkspacePath(context.workspace, path);
  try {
    // Without earlier views, the tool returns the text even if the context already has it.
    const { text, images } = await readFile.run({ path }, { ...context, getFileViews: () => [] });
    return images?.map((image) => ({ type: 'image', label, image })) ?? [{ type: 'text', label, text }];
  } catch (error) {
    context.signal.throwIfAborted();
    return [{ type: 'text', label: `${label} (not attached)`, text: getErrorMessage(error) }];
  }
}

export function createTemplateHost(
  { workspace, log }: { workspace: ToolContext['workspace']; log: { id: string } },
  withContext: ToolContextProvider,
): TemplateHost {
  return {
    sessionId: log.id,
    workingDirectory: getWorkingDirectory(workspace),
    runCommand: (command) => withContext((context) => captureOutput(command, context)),
    async attachFile(reference, baseDirectories) {
      // On Windows, accessing a network path sends the user's credentials to its host.
      if (/^[/\\]{2}/.test(reference)) return [];
      const path = baseDirectories
        .map((base) => (reference.startsWith('~/') ? resolve(homedir(), reference.slice(2)) : resolve(base, reference)))
        .find((candidate) => tryStat(candidate)?.isFile());
      return path ? withContext((context) => readAttachments(path, context)) : [];
    },
  };
}
