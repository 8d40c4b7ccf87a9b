import { UserError } from '../../base/errors';

export interface CheckpointLimits {
  /** A larger file is named when it changes, but its content is not saved. */
  maxFileBytes: number;
  maxFileCount: number;
  /** Counts only the files whose content is saved. */
  maxTotalBytes: number;
  /** With fewer files a scan takes a few milliseconds, so the step waits for it. */
  minConcurrentFileCount: number;
}

export const CHECKPOINT_LIMITS: CheckpointLimits = {
  maxFileBytes: 20_000_000,
  maxFileCount: 200_000,
  maxTotalBytes: 2_000_000_000,
  minConcurrentFileCount: 1000,
};

export class WorkspaceTooLargeError extends UserError {
  constructor({ maxFileCount, maxTotalBytes }: CheckpointLimits) {
    super(
      'workspace_too_large',
      `the workspace has more than ${maxFileCount} files or ${maxTotalBytes / 1e9} GB that are not ignored. Add generated directories to .gitignore, or open a smaller directory`,
    );
  }
}
