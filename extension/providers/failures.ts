// Converts server and network errors to a `ProviderError` with a cause and a remedy.
import { getErrorMessage, UserError } from '../base/errors';
import { isSecretKey } from '../base/redaction';
import { truncateToLine } from '../base/text';
import type { Endpoint } from './endpoint';
import { type FailureKind, ProviderError } from './errors';
import { findInlineKeys } from './keys';
import type { ServerConfig } from './presets';

/** Fits any API's error message, and truncates a proxy's error page. */
const MAX_QUOTED_CHARS = 400;

export const CHATGPT_USAGE_URL = 'https://chatgpt.com/settings/usage';

const OVERFLOW_PATTERN = new RegExp(
  [
    /(prompt|input) (is )?too long|prompt exceeds max|request_too_large|decoded body exceeds/,
    /context[_ ]?(length|window)[_ ]?exceed|exceed_context_size|exceeds? (the )?(available )?context (window|size|limit)/,
    /maximum (context|prompt|allowed input) length|(greater|longer) than the (model'?s )?context length/,
    /exceed the configured limit|configured context size|exceeds the maximum number of tokens/,
    /token count of \d+ exceeds|range of input length|reduce the length of the messages/,
    /exceeded model token limit|token limit exceeded|too many (input )?tokens|`inputs` (tokens \+|must have less)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'i',
);
/** OpenRouter reports a missing capability with status 404 and llama.cpp with 500, although the model exists. */
const UNSUPPORTED_INPUT = /image[ _](input|url|content)|support (images?|vision|tool use)\b|--jinja/i;
export const WORKSPACE_ID_HEADER = 'anthropic-workspace-id';
const QUOTA_EXHAUSTED_PATTERN =
  /spend_limit|insufficient_quota|usage_limit|billing_(error|hard_limit)|credit balance is too low|reached your specified .*usage limits|budget_exceeded|key limit exceeded/i;
const CONTEXT_WINDOW_PATTERN =
  /> (\d+) maximum|(?:configured limit of|maximum (?:context|prompt) length is|context (?:size|length) \(|context size is|allowed input length of|exceeds the limit of|tokens allowed \(|n_ctx: ?) ?(\d+)/i;
const PROMPT_TOKENS_PATTERN =
  /(?:too long: |request \(|input token count \(|resulted in |request has |requested (?:about )?(?=\d+ tokens))(\d+)/i;

interface ErrorBody {
  error?: ErrorBody | string;
  message?: string;
  /** AWS capitalises the field in some errors. */
  Message?: string;
  detail?: unknown;
  type?: string;
  code?: string | number;
  details?: { error_code?: string };
  metadata?: { raw?: string };
  /** Unix seconds. */
  resets_at?: number;
  n_ctx?: number;
  n_prompt_tokens?: number;
}

/** An error body from an HTTP response or a stream event. `error` has the same shape as in the SDKs' errors. */
export class ServerResponseError extends Error {
  constructor(readonly error: unknown) {
    super('the server returned no error message');
  }
}

/** The error details may be in an array, nested under `error`, or a plain string. */
function unwrapErrorBody(body: unknown): ErrorBody {
  if (Array.isArray(body)) return unwrapErrorBody(body[0]);
  if (typeof body === 'string') return { message: body };
  const { error, ...rest } = (body ?? {}) as ErrorBody;
  return error ? { ...rest, ...unwrapErrorBody(error) } : rest;
}

function classifyFailure(status: number | undefined, errorText: string): FailureKind {
  if (status === 402 || QUOTA_EXHAUSTED_PATTERN.test(errorText)) return 'spent';
  // A request larger than the per-minute token limit fails on every retry, so it is treated as an overflow.
  if (/Request too large for/.test(errorText)) return 'overflow';
  if (status === 429 || /rate_limit|slow_down|[Tt]hrottling|tokens, please wait/.test(errorText)) return 'rate_limit';
  if (status === 413 || OVERFLOW_PATTERN.test(errorText)) return 'overflow';
  if (/Invalid `signature` in `thinking`|invalid_encrypted_content/.test(errorText)) return 'stale_thinking';
  if (status === 401 || /authentication_error|invalid_api_key|valid API key|API key not valid/.test(errorText))
    return 'key';
  if (errorText.includes(WORKSPACE_ID_HEADER)) return 'key';
  if (UNSUPPORTED_INPUT.test(errorText)) return 'rejected';
  if (
    status === 404 ||
    /model_not_found|not a valid model|model identifier is invalid|on-demand throughput/.test(errorText)
  )
    return 'model';
  if (status === undefined) {
    if (/overloaded|_unavailable|serviceUnavailable/.test(errorText)) return 'overloaded';
    return /invalid_|validationException|permission_error|_policy|not_eligible|unsupported_/.test(errorText)
      ? 'rejected'
      : 'broken';
  }
  return status >= 500 || status === 408 || status === 409 ? 'overloaded' : 'rejected';
}

/** Whether an SDK's error is a rejection that has no more specific kind, and names no cause that has a remedy. */
export function isGenericRejection(thrown: unknown): boolean {
  const { status, error } = thrown as { status?: number; error?: unknown };
  const errorText = JSON.stringify(error) ?? getErrorMessage(thrown);
  return classifyFailure(status, errorText) === 'rejected' && !/image|max_tokens|messages\.\d/i.test(errorText);
}

export function getKeyAdvice({ kind, apiKeyEnv, credentialAdvice }: ServerConfig): string {
  if (credentialAdvice) return credentialAdvice;
  if (kind === 'sign-in') return 'Sign in again with /login.';
  return apiKeyEnv
    ? `Set ${apiKeyEnv}, or enter a key from the model picker in the editor.`
    : "Enter a key from the model picker in the editor, or name its variable in the provider's `apiKeyEnv`.";
}

function getRejectionAdvice(errorText: string): string {
  if (/web_search/.test(errorText)) return 'Turn the `webSearch` setting off if this server has no web search.';
  if (/tool.choice|tool-call-parser|jinja|support tool/i.test(errorText)) {
    return 'Start the server with tool calls enabled, or choose a model that supports them with /model.';
  }
  if (/max_(output_|completion_)?tokens/.test(errorText)) return 'Lower the `maxOutputTokens` setting.';
  return 'If it happens again, go back a step with /tree or choose another model with /model.';
}

const CREDENTIAL_NOUNS: Record<ServerConfig['kind'], string> = {
  key: 'API key',
  local: 'API key',
  'sign-in': 'sign-in',
  cloud: 'credentials',
};

function describeFailure(
  kind: FailureKind,
  { config, root }: Endpoint,
  errorText: string,
  model?: string,
): [string, string] {
  const { label } = config;
  switch (kind) {
    case 'key':
      if (errorText.includes(WORKSPACE_ID_HEADER)) {
        return [
          `${label} needs a valid workspace id for this API key`,
          `Copy the id from the Claude Console (Settings, Workspaces) and set \`providers.${config.name}.headers\` to { "${WORKSPACE_ID_HEADER}": "wrkspc_..." }, or use a key that belongs to one workspace.`,
        ];
      }
      return [`${label} did not accept the ${CREDENTIAL_NOUNS[config.kind]}`, getKeyAdvice(config)];
    case 'model':
      if (model && config.listIds) {
        return [
          `${label} at ${root.host} does not serve "${model}"`,
          'Enable or deploy the model there, check the region, or choose another with /model.',
        ];
      }
      return model
        ? [`${label} at ${root.host} has no model "${model}"`, 'Choose another with /model, or check the base URL.']
        : [`${label} at ${root.host} has no such endpoint`, 'Check the base URL.'];
    case 'unreachable':
      return [
        `Cannot reach ${label} at ${root.origin}`,
        config.kind === 'local'
          ? `Start the server, or set \`providers.${config.name}.baseUrl\`.`
          : 'Check the base URL, the network and any proxy.',
      ];
    case 'rate_limit':
      return [`${label}'s rate limit was reached`, 'Wait a moment and send again.'];
    case 'overloaded':
      return [`${label} is overloaded or failing`, 'Try again shortly, or choose another model with /model.'];
    case 'broken':
      return [`The response stream from ${label} was interrupted`, 'Send again to retry.'];
    case 'spent':
      return [
        `${label}'s spending or usage limit is used up`,
        config.kind === 'sign-in'
          ? `See when it resets at ${CHATGPT_USAGE_URL}, or switch provider with /model.`
          : 'Add credit or raise the limit in your account, or switch provider with /model.',
      ];
    case 'overflow':
      return ["The conversation does not fit the model's window", 'Run /compact, or choose a larger model.'];
    case 'stale_thinking':
      return [
        `${label} rejected thinking blocks signed for an earlier history`,
        'Run /compact to continue without them.',
      ];
    case 'rejected':
      return [`${label} rejected the request`, getRejectionAdvice(errorText)];
  }
}

function parseRetryAfterMs(headers: Headers | undefined): number | undefined {
  const after = headers?.get('retry-after') ?? '';
  const delaysMs = [parseFloat(headers?.get('retry-after-ms') ?? ''), parseFloat(after) * 1000];
  const delayMs = [...delaysMs, Date.parse(after) - Date.now()].find(Number.isFinite);
  return delayMs === undefined ? undefined : Math.max(0, delayMs);
}

function getRootCauseMessage(error: unknown): string {
  const { cause, code } = error as { cause?: unknown; code?: string };
  return cause ? getRootCauseMessage(cause) : getErrorMessage(error) || String(code);
}

export function toProviderError(thrown: unknown, endpoint: Endpoint, model?: string): UserError {
  if (thrown instanceof UserError) return thrown;
  const { status, error } = thrown as { status?: number; error?: unknown };
  const body = unwrapErrorBody(error);
  const reason = [body.message ?? body.Message ?? body.detail ?? getRootCauseMessage(thrown), body.metadata?.raw]
    .flatMap((part) => (typeof part === 'object' ? JSON.stringify(part) : part || []))
    .join(': ');
  const errorText = [body.type, body.code, body.details?.error_code, reason].join(' ');
  // OpenRouter and llama.cpp give a status as the code of an error inside a stream.
  const code = status ?? (typeof body.code === 'number' ? body.code : undefined);
  const transportKind = endpoint.responseHeaders ? 'broken' : 'unreachable';
  // The cloud platforms answer 403 to an expired token, an invalid signature and a missing permission.
  const isDenied = status === 403 && endpoint.cloudSession;
  const kind = isDenied ? 'key' : status || error ? classifyFailure(code, errorText) : transportKind;

  if (kind === 'broken' && endpoint.responseHeaders?.get('content-type')?.includes('html')) {
    const { config, root } = endpoint;
    return new ProviderError(
      'rejected',
      `${config.label} at ${root.host} returned a web page instead of an API response. Check the base URL and any proxy.`,
    );
  }
  const keys = [
    endpoint.key ?? '',
    ...(endpoint.cloudSession?.secrets ?? []),
    ...findInlineKeys(endpoint.config),
  ].filter(isSecretKey);
  const quoted = keys.reduce((text, key) => text.replaceAll(key, '[key]'), reason);
  const [cause, advice] = describeFailure(kind, endpoint, errorText, model);
  const extractNumber = (pattern: RegExp): number | undefined =>
    Number(pattern.exec(reason)?.findLast(Boolean)) || undefined;
  const retryAfterMs = parseRetryAfterMs(endpoint.responseHeaders);
  const retryTime = kind === 'spent' && retryAfterMs ? Date.now() + retryAfterMs : undefined;
  return new ProviderError(
    kind,
    `${cause} (${truncateToLine(quoted, MAX_QUOTED_CHARS).replace(/\.$/, '')}). ${advice}`,
    kind === 'overflow'
      ? {
          window: body.n_ctx ?? extractNumber(CONTEXT_WINDOW_PATTERN),
          promptTokens: body.n_prompt_tokens ?? extractNumber(PROMPT_TOKENS_PATTERN),
        }
      : {
          retryAfterMs,
          requestId: endpoint.requestId,
          resetsAt: Number(body.resets_at) * 1000 || retryTime,
          needsWorkspaceId: errorText.includes(WORKSPACE_ID_HEADER) || undefined,
        },
    { cause: thrown },
  );
}
