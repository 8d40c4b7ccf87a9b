import * as z from 'zod';
import { UserError } from '../../base/errors';
import { getWorkingDirectory } from '../../workspace/paths';
import { assertNoPlaceholder } from '../key-placeholder';
import { defineTool, type ToolContext } from '../types';
import { loadDeniedPaths } from '../../permissions/denied-paths';
import type { SandboxedCommand } from '../../workspace/sandbox/sandboxed-command';
import type { SandboxAccess } from '../../workspace/sandbox/types';
import { SHELL_KIND } from '../../workspace/processes/launch';
import { addLoginPath, waitForLoginPath } from '../../workspace/processes/login-path';
import { findPowerShell } from '../../workspace/processes/powershell';
import type { CommandPermission } from '../../permissions/types';
import { runWithCheckpoints } from './checkpointed-job';
import { waitForJob, buildJobResult } from './job-result';
import type { Job } from '../../workspace/processes/jobs';

const DEFAULT_WAIT_SECONDS = 120;
/** Long enough to see a server fail to start. */
const BACKGROUND_WAIT_SECONDS = 1;
/** Captures, in group 2, the directory of a `cd` that starts a command. */
const LEADING_CD = /^\s*cd +(["']?)([^"'&;|\n]+?)\1 *[&;\n]/;

async function prepareSandbox(
  command: string,
  cwd: string,
  access: SandboxAccess,
  context: ToolContext,
): Promise<SandboxedCommand> {
  const { workspace, settings } = context;
  return workspace.sandbox.prepareCommand({
    command,
    cwd,
    access,
    settings,
    env: addLoginPath(process.env),
    denied: await loadDeniedPaths(workspace),
    async approveHost({ host, origin }, withdrawal) {
      await context.requestPermission({ kind: 'host', host, url: origin, command }, withdrawal);
    },
  });
}

const shellInput = z.object({
  command: z.string(),
  timeout: z.number().optional(),
  background: z.boolean().optional(),
  unsandboxed_reason: z.string().optional(),
});

/** Requests approval, starts `command` in the sandbox that applies, and waits for it to end or for `timeout`. */
export async function runApprovedCommand(
  { command, timeout, background, unsandboxed_reason: reason }: z.output<typeof shellInput>,
  context: ToolContext,
): Promise<Job> {
  if (!command.trim()) throw new UserError('invalid_arguments', 'The command is empty.');
  assertNoPlaceholder(command, 'Nothing was run');
  await waitForLoginPath();
  const cwd = getWorkingDirectory(context.workspace);
  const unsandboxedReason = reason?.trim();
  const permission: CommandPermission = {
    kind: 'command',
    command,
    cwd,
    shell: SHELL_KIND,
    ...(unsandboxedReason && { unsandboxedReason }),
  };
  const access = await context.requestPermission(permission);
  const runJob = async (): Promise<Job> => {
    const sandbox = access && (await prepareSandbox(command, cwd, access, context));
    if (context.signal.aborted) sandbox?.close();
    context.signal.throwIfAborted();

    const job = await context.workspace.jobs.startJob(command, cwd, { ...context, sandbox });
    const timeoutSeconds = timeout && timeout > 0 ? timeout : DEFAULT_WAIT_SECONDS;
    await waitForJob(job, background ? BACKGROUND_WAIT_SECONDS : timeoutSeconds, () => job.shellEnded, context);
    await sandbox?.checkNewPaths({ quarantine: true });
    return job;
  };
  return access === 'read-only' ? runJob() : runWithCheckpoints(permission, context, runJob);
}

export const shell = defineTool({
  name: 'shell',
  peerNames: { claudeCode: ['Bash', 'PowerShell'], copilot: ['execute', 'runInTerminal', 'runCommands', 'terminal'] },
  description: `Run a ${SHELL_KIND === 'posix' ? 'bash' : findPowerShell().label} command, with no input. Each call starts afresh in the working folder. Long output is cut to its ends or failures, so skip head and tail, and use read_file for files. After timeout seconds (default ${DEFAULT_WAIT_SECONDS}) it goes on as a job; set background for servers and watchers. If commands are sandboxed, set unsandboxed_reason for what that blocks, such as git commit.`,
  input: shellInput,
  concurrent: false,
  kind: 'command',
  labels: { icon: 'terminal', pending: 'Run', done: 'Ran', record: 'ran' },
  describe: ({ command }) =>
    command === undefined
      ? {}
      : { subject: command, paths: [LEADING_CD.exec(command)?.[2]], inputText: command ? `$ ${command}` : undefined },
  run: async (input, context) => buildJobResult(await runApprovedCommand(input, context), context),
});
