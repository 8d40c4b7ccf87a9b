import * as z from 'zod';
import { APPROVAL_MODES } from './approval-modes';

// These schemas validate too few values for JIT compilation to be worth its start-up time.
z.config({ jitless: true });

export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Effort = (typeof EFFORTS)[number];

/** A smaller limit cannot hold the system prompt, the tail and a summary with tokens to spare. */
export const MIN_CAP_TOKENS = 50_000;

const count = z.int().min(0);
const dollars = z.number().min(0);

/** A value that becomes part of a host name. */
const hostLabel = z.string().regex(/^[a-zA-Z0-9-]+$/, 'expected letters, digits and hyphens');

const modelReference = z
  .string()
  .regex(/^$|^[^/\s]+\/.+$/, 'expected PROVIDER/ID')
  .default('');

const providerSchema = z.strictObject({
  api: z
    .enum(['chat', 'responses', 'anthropic'])
    .optional()
    .describe('The API that the server speaks. The default is Chat Completions.'),
  baseUrl: z.url({ protocol: /^https?$/ }).optional(),
  apiKeyEnv: z.string().optional().describe('The environment variable that holds the key.'),
  headers: z
    .record(z.string(), z.string())
    .optional()
    .describe('Sent with every request. `${apiKey}` stands for the key.'),
  query: z.record(z.string(), z.string()).optional().describe('Added to every address, such as `api-version`.'),
  region: hostLabel.optional().describe('The region of `bedrock` or `vertex`.'),
  profile: z.string().min(1).optional().describe('The AWS profile of `bedrock`.'),
  project: z.string().min(1).optional().describe('The Google Cloud project of `vertex`.'),
  resource: hostLabel.optional().describe('The resource name of `foundry` or `azure`.'),
  models: z
    .record(
      z.string(),
      z.strictObject({
        baseModel: z.string().optional().describe('The catalog model behind a deployment name or an ARN.'),
        contextWindow: count.optional(),
        maxOutputTokens: count.optional(),
      }),
    )
    .optional()
    .describe('Models to offer, with the limits that the server does not report.'),
});

const ratesSchema = z.strictObject({
  input: dollars,
  output: dollars,
  cacheRead: dollars.optional(),
  cacheWrite: dollars.optional(),
  cacheWriteLong: dollars.optional(),
});

/** The one source of the manifest's settings, `/config` and the reference page. Keys have no `longwick.` prefix. */
export const settingsSchema = z.object({
  model: modelReference.describe(
    'The model for new sessions, as `PROVIDER/ID`. When empty, the first provider that has a key is used.',
  ),
  effort: z
    .enum(['default', ...EFFORTS])
    .default('default')
    .describe('How hard the model thinks in new sessions.'),
  delegateModel: modelReference.describe(
    "The cheaper model that a sub-agent may run on, as `PROVIDER/ID`. When empty, the provider's small model.",
  ),
  fallbackModel: modelReference.describe(
    'The model that takes over when a quota is spent or the provider stays overloaded, as `PROVIDER/ID`. When empty, the turn stops.',
  ),
  serviceTier: z
    .enum(['default', 'flex'])
    .default('default')
    .describe("`flex` uses OpenAI's flex tier, which costs half as much and is slower. Other providers ignore it."),
  providers: z
    .record(z.string(), providerSchema)
    .default({})
    .describe('Your own providers, and changes to the built-in ones, by name.'),
  rates: z
    .record(z.string(), ratesSchema)
    .default({})
    .describe('Prices in dollars per million tokens, by `PROVIDER/ID`. They replace those in the catalog.'),
  autoCompact: z.boolean().default(true).describe('Make room in the context before it fills.'),
  autoCompactWindow: count
    .refine((tokens) => tokens === 0 || tokens >= MIN_CAP_TOKENS, 'expected 0 or at least 50000')
    .default(0)
    .describe("Compact as if the window were this many tokens. 0 uses the model's own."),
  compactAt: count.default(0).describe('Compact at this many tokens, if that is earlier than usual. 0 turns it off.'),
  foldEarly: z
    .boolean()
    .default(true)
    .describe('Fold old tool calls into short records when the prices say that it pays.'),
  keepRecentTokens: z
    .int()
    .min(1000)
    .default(20_000)
    .describe('How much recent history stays word for word through a fold or a summary.'),
  keepCacheWarm: z
    .boolean()
    .default(true)
    .describe('Renew the prompt cache during short waits, for at most half of what a miss would cost.'),
  fallbackEncoding: z
    .string()
    .trim()
    .default('')
    .describe(
      'The encoding of files that are not valid UTF-8, such as `gbk` or `windows1252`. When empty, they are read-only.',
    ),
  contextWindow: count.default(0).describe("Overrides the model's window, never above a known limit. 0 turns it off."),
  maxOutputTokens: count
    .default(0)
    .describe('The longest reply, thinking included. 0 uses the default for the provider.'),
  maxTurnTokens: count.default(0).describe('Stop a turn after this many input and output tokens. 0 means no limit.'),
  maxTurnCost: dollars.default(0).describe('Stop a turn after this many dollars. 0 means no limit.'),
  maxSessionCost: dollars.default(0).describe('Stop once the session has cost this many dollars. 0 means no limit.'),
  quotaReservePercent: z
    .number()
    .min(0)
    .max(99)
    .default(0)
    .describe("Pause a turn when only this percentage of a subscription's usage window is left. 0 turns it off."),
  approvals: z
    .enum(APPROVAL_MODES)
    .default('ask')
    .describe(
      'What new sessions may do without asking: only read, also edit in the workspace, also run commands in the sandbox, or anything.',
    ),
  checkpoints: z
    .boolean()
    .default(true)
    .describe('Record the files that commands and local MCP servers change, so that undo covers them.'),
  allowCommands: z
    .array(z.string().trim().min(1))
    .default([])
    .describe('Command prefixes that run without asking, such as `npm test`.'),
  allowHosts: z
    .array(z.string().trim().min(1))
    .default([])
    .describe('Hosts that `web_fetch` and sandboxed commands reach without asking.'),
  'sandbox.allowRead': z
    .array(z.string().trim().min(1))
    .default([])
    .describe('Further files and directories that sandboxed commands can read, such as `~/sdk`.'),
  'sandbox.allowWrite': z
    .array(z.string().trim().min(1))
    .default([])
    .describe('Further files and directories that commands can read and write in the `auto` mode.'),
  webSearch: z.boolean().default(true).describe("Offer the provider's own web search where it has one."),
  'toolOutput.mode': z
    .enum(['spill', 'truncate', 'off'])
    .default('spill')
    .describe('What happens to a large tool result: stored behind a preview, cut, or sent whole.'),
  'toolOutput.threshold': z
    .int()
    .min(1)
    .default(10_000)
    .describe('A result of this many characters or more counts as large.'),
  'toolOutput.previewChars': count
    .default(1000)
    .describe('Characters shown from the start and end of a stored result.'),
  'toolOutput.maxChars': z
    .int()
    .min(1)
    .default(4000)
    .describe('Characters kept of failed commands, in `truncate` mode, and when a result cannot be stored.'),
  'toolOutput.strategy': z
    .enum(['head_tail', 'head', 'tail'])
    .default('head_tail')
    .describe('Which part a cut result keeps.'),
  'toolOutput.retentionHours': z
    .number()
    .min(0)
    .default(0)
    .describe('Delete stored results and shell logs older than this. 0 keeps them.'),
  cacheNotices: z
    .boolean()
    .default(true)
    .describe('Say when a request reused much less of the prompt cache than it could have.'),
  debug: z
    .boolean()
    .default(false)
    .describe(
      'Write request fingerprints when the cache misses and, on the command line, the log to standard error. Neither holds prompt text.',
    ),
  'openTelemetry.endpoint': z
    .union([z.literal(''), z.url({ protocol: /^https?$/ })])
    .default('')
    .describe('An OTLP/HTTP collector that receives token and cost figures. When empty, nothing is sent.'),
  'openTelemetry.headers': z.record(z.string(), z.string()).default({}).describe('Headers for the collector.'),
  'openTelemetry.user': z.string().default('').describe('The user that exported figures are attributed to.'),
  'openTelemetry.allocation': z
    .string()
    .default('')
    .describe('The team or budget that exported figures are attributed to.'),
});

export type Settings = z.infer<typeof settingsSchema>;
export type SettingKey = keyof Settings;
export type ProviderSettings = z.infer<typeof providerSchema>;

export interface SettingsStore {
  /**
   * Returns the current values; cheap enough to call at every step. Throws a `UserError` that names an invalid setting.
   */
  get(): Settings;
  /** Saves a validated value for the user. `undefined` restores the default. */
  set<Key extends SettingKey>(key: Key, value: Settings[Key] | undefined): Promise<void>;
}

export interface SecretStore {
  get(name: string): Promise<string | undefined>;
  /** `undefined` deletes the secret. */
  set(name: string, value: string | undefined): Promise<void>;
}
