import { PLAIN_LINES } from '../../permissions/command-scan';
import { isReadOnly } from '../../permissions/commands';
import type { CommandPermission } from '../../permissions/types';
import type { Job } from '../../workspace/processes/jobs';
import type { ToolContext } from '../types';

/** With fewer files, two checkpoints take less time than loading the shell parser. */
const MIN_FILES_TO_PARSE = 1000;

async function isKnownReader(permission: CommandPermission, fileCount: number): Promise<boolean> {
  const shouldParse = PLAIN_LINES[permission.shell].test(permission.command) || fileCount >= MIN_FILES_TO_PARSE;
  return shouldParse && isReadOnly(permission);
}

/** Runs `runJob` between two checkpoints. A job that outlives the call gets another when its last process exits. */
export async function runWithCheckpoints(
  permission: CommandPermission,
  { workspace: { checkpoints }, changes, signal }: ToolContext,
  runJob: () => Promise<Job>,
): Promise<Job> {
  if (!checkpoints.isEnabled || (await isKnownReader(permission, checkpoints.fileCount))) return runJob();
  const command = { callId: changes.callId, text: permission.command };
  await checkpoints.beginCommand(command, signal);
  let job: Job | undefined;
  try {
    return (job = await runJob());
  } finally {
    const isRunning = job?.hasProcesses ?? false;
    await checkpoints.recordCommandConcurrently(command, isRunning);
    if (isRunning) void job?.exited.then(() => checkpoints.recordCommand(command, false));
  }
}
