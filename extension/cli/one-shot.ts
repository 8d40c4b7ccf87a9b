// `longwick -p`: one prompt or slash command, from opening the session to the last line of output.
import { constants } from 'node:os';
import { logError, setLogSink } from '../base/logger';
import { createAgent, createServices } from '../agent/agent';
import type { Agent } from '../agent/types';
import { isSlashCommand } from '../commands/line';
import { resolveResourceMentions } from '../commands/mcp-mentions';
import { UserError } from '../base/errors';
import { parserEvents } from '../permissions/parser-events';
import type { Prompt } from '../session/content';
import type { SessionLog } from '../session/log';
import { createSession, describeDirectoryMismatch, openSession, listSessionFiles } from '../session/store';
import { linkSavedOutput, removeOrphanedOutput } from '../session/unsaved-output';
import type { SettingsStore } from '../settings/schema';
import { flushTelemetry } from '../usage/telemetry';
import { readValidSettings } from '../settings/setting-error';
import type { OneShotOptions } from './arguments';
import { closeCodeCache } from './code-cache';
import { createHost } from './host';
import { toFailureOutcome, type RunOutcome, printJsonOutcome, printOutcome } from './outcome';
import { reportExpiredCache, subscribeToSteps, subscribeToWarnings } from './progress';
import { readPipedAttachments, readPrompt } from './standard-input';
import { streamEvents } from './stream-json';
import { EXIT_CODES, printToStderr } from './terminal';

function openLog({ resume, continueLatest, save }: OneShotOptions, folders: string[]): SessionLog {
  const id = continueLatest ? listSessionFiles(folders)[0]?.id : resume;
  if (id) return openSession(id, { save });
  if (continueLatest)
    throw new UserError(
      'session_not_found',
      `No session is saved for ${folders[0]}. Leave out --continue to start one.`,
    );
  return createSession(folders, { save });
}

async function runInputLine(line: string, agent: Agent, options: OneShotOptions): Promise<RunOutcome> {
  // An invalid setting stops a prompt before anything is saved or sent. A slash command still runs, and can correct it.
  const { error } = readValidSettings(agent.services.host.settings);
  if (error && !isSlashCommand(line)) throw error;
  if (error) printToStderr(`longwick: ${error.message}`);
  if (options.approvalMode) agent.approvals.overrideModeForRun(options.approvalMode);
  if (options.model && agent.log.events.length) {
    const { model, effort } = await agent.getContextStatus({ pricesNextMessage: false });
    if (model?.ref !== options.model) await agent.selectModel(options.model, effort);
  }
  const result = isSlashCommand(line)
    ? await (await import('./slash')).runSlashCommand(line, agent)
    : { prompt: { text: line } };
  if (!('prompt' in result)) return { ending: 'end_turn', ...result };
  const prompt: Prompt = result.prompt;
  if (agent.log.events.length && !options.json) await reportExpiredCache(agent);
  const resources = await resolveResourceMentions(prompt.typed ?? prompt.text, agent);
  const piped = options.prompt === '-' ? [] : await readPipedAttachments();
  return agent.send({ ...prompt, attachments: [...(prompt.attachments ?? []), ...resources, ...piped] });
}

/** The first signal stops the agent and lets it save its state. A second signal exits immediately. */
function stopOnSignal(agent: Agent): { stoppedIdle: Promise<RunOutcome>; exitCode?: number } {
  const state: ReturnType<typeof stopOnSignal> = {
    stoppedIdle: new Promise((resolve) => {
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
        process.on(signal, () => {
          if (state.exitCode) process.exit(state.exitCode);
          state.exitCode = EXIT_CODES.signalBase + constants.signals[signal];
          if (agent.activity.state === 'idle') resolve({ ending: 'cancelled', text: '' });
          agent.stop();
        });
      }
    }),
  };
  return state;
}

/**
 * V8 would spend over a second optimising the WebAssembly that parses a command, and Node would wait for it.
 * The flag is set late because it makes V8 discard all cached code.
 */
function disableWasmOptimization(): void {
  closeCodeCache();
  process.getBuiltinModule('node:v8').setFlagsFromString('--liftoff-only');
}

async function runAgent(line: string, agent: Agent, options: OneShotOptions): Promise<number> {
  const previousEventId = agent.log.events.at(-1)?.id ?? -1;
  subscribeToWarnings(agent);
  if (!options.json) subscribeToSteps(agent);
  const stopStreaming = options.streamsEvents ? streamEvents(agent) : undefined;
  parserEvents.once('load', disableWasmOptimization);
  const signals = stopOnSignal(agent);
  const pendingOutcome = runInputLine(line, agent, options).catch((error: unknown) => {
    logError('Command failed', error);
    return toFailureOutcome(error);
  });
  const outcome = await Promise.race([pendingOutcome, signals.stoppedIdle]);
  if (signals.exitCode) outcome.ending = 'cancelled';
  // The outcome is the last line, although closing the session can log more events.
  stopStreaming?.();
  await printOutcome(outcome, agent, previousEventId, options);
  if (outcome.ending === 'end_turn') return EXIT_CODES.success;
  return signals.exitCode ?? (outcome.badUsage ? EXIT_CODES.badUsage : EXIT_CODES.failure);
}

function logToStderrIfDebug(settings: SettingsStore): void {
  try {
    if (settings.get().debug)
      setLogSink((level, entry) => printToStderr(`${new Date().toISOString()} [${level}] ${entry}`));
  } catch {
    // Invalid settings are reported when the prompt runs, and must not block `/config`.
  }
}

export async function runOneShot(options: OneShotOptions): Promise<number> {
  const isPromptFromStdin = options.prompt === '-';
  const line = isPromptFromStdin ? await readPrompt() : options.prompt;
  let agent: Agent | undefined;
  let isPromptSaved = false;
  let code = EXIT_CODES.failure;
  try {
    const host = createHost(options);
    logToStderrIfDebug(host.settings);
    const log = openLog(options, host.workspace.folders);
    removeOrphanedOutput();
    if (!options.save) linkSavedOutput(log);
    const mismatch = describeDirectoryMismatch(log, host.workspace.folders);
    if (mismatch) printToStderr(`Warning: ${mismatch}`);
    log.subscribe((event) => (isPromptSaved ||= event.type === 'user'));
    agent = createAgent(createServices(host), log);
    code = await runAgent(line, agent, options);
    return code;
  } catch (error) {
    if (options.json) printJsonOutcome(toFailureOutcome(error));
    throw error;
  } finally {
    // A prompt argument remains in the shell history, but a prompt from standard input would be lost.
    if (isPromptFromStdin && !isPromptSaved && code !== EXIT_CODES.success)
      printToStderr(`This prompt was not sent:\n${line}`);
    await agent?.close();
    await Promise.all([agent?.services.mcp.close(), flushTelemetry()]);
  }
}
