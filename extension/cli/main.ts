#!/usr/bin/env node
// Parses the arguments, then imports only the module for the requested action.
import { logError } from '../base/logger';
import { version } from '../../package.json';
import { UsageError, getErrorMessage } from '../base/errors';
import { HELP_TEXT, parseArguments } from './arguments';
import { enableCodeCache } from './code-cache';
import { EXIT_CODES, exitAfterFlush, printToStdout, printToStderr } from './terminal';

enableCodeCache();

async function runInvocation(args: string[]): Promise<number> {
  const invocation = parseArguments(args);
  switch (invocation.action) {
    case 'prompt':
      return (await import('./one-shot')).runOneShot(invocation);
    case 'config':
      await (await import('./config')).runConfig(invocation.words);
      break;
    case 'cache-report': {
      const [{ buildCacheReport }, { formatReport }] = await Promise.all([
        import('../usage/cache-report'),
        import('./report-text'),
      ]);
      printToStdout(formatReport(buildCacheReport()));
      break;
    }
    case 'help':
      printToStdout(HELP_TEXT);
      break;
    case 'version':
      printToStdout(version);
  }
  return EXIT_CODES.success;
}

void runInvocation(process.argv.slice(2))
  .catch((error: unknown) => {
    logError('Command failed', error);
    printToStderr(`longwick: ${getErrorMessage(error)}`);
    return error instanceof UsageError ? EXIT_CODES.badUsage : EXIT_CODES.failure;
  })
  .then(exitAfterFlush);
