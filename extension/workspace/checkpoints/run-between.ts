import type { Checkpoints, TrackedCommand } from './checkpoints';

/** Runs `work` between two checkpoints, which record its file changes under `command.callId`. */
export async function runBetweenCheckpoints<Result>(
  checkpoints: Checkpoints,
  command: TrackedCommand,
  signal: AbortSignal,
  work: () => Promise<Result>,
): Promise<Result> {
  await checkpoints.beginCommand(command, signal);
  try {
    return await work();
  } finally {
    await checkpoints.recordCommand(command, false);
  }
}
