import { parseArgs } from 'node:util';
import { UsageError } from '../base/errors';
import { formatSuggestion } from '../base/suggestions';
import { APPROVAL_MODES } from '../settings/approval-modes';

export const HELP_TEXT = `Longwick, a coding agent for long sessions.

Usage:
  longwick -p PROMPT [options]     Run a prompt or a slash command; "-p -" reads standard input
  longwick config get [KEY]        Show one setting, or all
  longwick config set KEY VALUE    Save a setting; lists and objects are JSON
  longwick config unset KEY        Restore its default
  longwick cache-report            Sum up the prompt cache over the saved sessions

Options:
  --model PROVIDER/ID   The model, such as anthropic/claude-sonnet-5-5
  --base-url URL        Another address for the provider of --model
  --continue            Go on with this folder's latest session
  --resume ID           Go on with that session; -p /resume lists them
  --yes                 Approve every tool; otherwise what needs approval is refused
  --approvals MODE      ask, acceptEdits, auto (commands run in a sandbox) or allowAll, for this run
  --no-save             Save neither the conversation nor its tool output
  -o FORMAT             text (the default), json, or stream-json for one event a line
  -h, --help            Show this; -p /help lists the slash commands
  -v, --version         Show the version

Exit codes: 0 success, 1 failure, 2 bad usage, 130 stopped with Ctrl+C.`;

export interface OneShotOptions {
  action: 'prompt';
  /** `-` stands for standard input. */
  prompt: string;
  model?: string;
  baseUrl?: { provider: string; url: string };
  continueLatest: boolean;
  resume?: string;
  /** From `--approvals` or `--yes`. */
  approvalMode?: (typeof APPROVAL_MODES)[number];
  approveAll: boolean;
  save: boolean;
  /** Set for both `json` and `stream-json`. */
  json: boolean;
  streamsEvents?: boolean;
}

type Invocation =
  OneShotOptions | { action: 'config'; words: string[] } | { action: 'cache-report' | 'help' | 'version' };

const OPTIONS = {
  prompt: { type: 'string', short: 'p' },
  model: { type: 'string' },
  'base-url': { type: 'string' },
  continue: { type: 'boolean' },
  resume: { type: 'string' },
  yes: { type: 'boolean' },
  approvals: { type: 'string' },
  'no-save': { type: 'boolean' },
  output: { type: 'string', short: 'o' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
} as const;
const FLAGS = Object.keys(OPTIONS).map((name) => `--${name}`);

const createUsageError = (problem: string): UsageError => new UsageError(`${problem} See longwick --help.`);

// The parser's strict mode would refuse a prompt that starts with a dash, such as a list.
function parseFlags(args: string[]): Partial<Record<keyof typeof OPTIONS, string>> {
  const flags: Record<string, string> = {};
  for (const token of parseArgs({ args, options: OPTIONS, strict: false, tokens: true }).tokens) {
    if (token.kind === 'option-terminator') continue;
    if (token.kind === 'positional') {
      const hint = formatSuggestion(token.value, ['config', 'cache-report']) || ' A prompt goes in quotes after -p.';
      throw createUsageError(`Unexpected argument "${token.value}".${hint}`);
    }
    const { name, rawName, value } = token;
    if (!Object.hasOwn(OPTIONS, name))
      throw createUsageError(`Unknown option ${rawName}.${formatSuggestion(name, FLAGS)}`);
    const takesValue = OPTIONS[name as keyof typeof OPTIONS].type === 'string';
    if (takesValue && (!value?.trim() || (!token.inlineValue && /^--?[a-z][a-z-]*$/.test(value))))
      throw createUsageError(`${rawName} needs a value.`);
    if (!takesValue && value !== undefined) throw createUsageError(`${rawName} takes no value.`);
    if (takesValue && name in flags) throw createUsageError(`${rawName} is given twice.`);
    flags[name] = value ?? '';
  }
  return flags;
}

function parseBaseUrl(url: string, model: string | undefined): OneShotOptions['baseUrl'] {
  if (!model) throw createUsageError('--base-url needs --model PROVIDER/ID, which says whose address it replaces.');
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw createUsageError('--base-url takes an address that starts with http:// or https://.');
  return { provider: model.slice(0, model.indexOf('/')), url };
}

export function parseArguments(args: string[]): Invocation {
  const [first, ...words] = args;
  if (first === 'config' || first === 'cache-report') {
    if (words.includes('--help') || words.includes('-h')) return { action: 'help' };
    if (first === 'config') return { action: first, words };
    if (words.length) throw createUsageError('cache-report takes no arguments.');
    return { action: first };
  }
  const flags = parseFlags(args);
  const { prompt, model, resume, output = 'text', 'base-url': url } = flags;
  if ('help' in flags) return { action: 'help' };
  if ('version' in flags) return { action: 'version' };
  if (!prompt) throw createUsageError('Give a prompt: longwick -p "what to do".');
  if (!['text', 'json', 'stream-json'].includes(output))
    throw createUsageError(`-o takes text, json or stream-json, not "${output}".`);
  const modeName = flags.approvals ?? ('yes' in flags ? 'allowAll' : undefined);
  const approvalMode = APPROVAL_MODES.find((mode) => mode.toLowerCase() === modeName?.toLowerCase());
  if (modeName && !approvalMode)
    throw createUsageError(`--approvals takes ${APPROVAL_MODES.join(', ')}, not "${modeName}".`);
  if ('yes' in flags && approvalMode !== 'allowAll') throw createUsageError('Give either --yes or --approvals.');
  if (resume && 'continue' in flags) throw createUsageError('Give either --continue or --resume.');
  if (model && !/^[^/\s]+\/./.test(model))
    throw createUsageError(`--model takes PROVIDER/ID, such as anthropic/claude-sonnet-5-5, not "${model}".`);
  return {
    action: 'prompt',
    prompt,
    model,
    baseUrl: url ? parseBaseUrl(url, model) : undefined,
    continueLatest: 'continue' in flags,
    resume,
    approvalMode,
    approveAll: approvalMode === 'allowAll',
    save: !('no-save' in flags),
    json: output !== 'text',
    ...(output === 'stream-json' && { streamsEvents: true }),
  };
}
