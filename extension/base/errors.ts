/** An expected failure. Its message names the cause and the remedy, and is shown unchanged. */
export class UserError extends Error {
  constructor(
    /** A stable snake_case identifier of the kind of failure, for the log and for callers that branch on it. */
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** A command or its arguments are invalid, so a retry cannot succeed. The command line exits with status 2. */
export class UsageError extends UserError {
  constructor(message: string, options?: ErrorOptions) {
    super('usage', message, options);
  }
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a `UserError` or of a system error, such as `ENOENT`. */
export function getErrorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}
