// Rules and error formats shared by Responses and Chat Completions.
import { makeBlock } from './blocks';
import { checkToolSchema } from './schema-rules';
import { assertValid, Rejection, type Api, type Json } from './types';

export const TOOL_NAME_PATTERN = /^[a-zA-Z0-9_-]{1,64}$/;
const ERROR_CODES: Record<number, string> = {
  401: 'invalid_api_key',
  429: 'rate_limit_exceeded',
  503: 'server_is_overloaded',
};

export const createUnknownModelError = (model: string) =>
  new Rejection(`The model \`${model}\` does not exist or you do not have access to it.`, 404, {
    code: 'model_not_found',
  });

export function createToolBlock(tool: Json, definition: Json, isGemini = false) {
  if (tool.type === 'function') {
    assertValid(
      TOOL_NAME_PATTERN.test(definition?.name ?? ''),
      `Invalid tool name: expected a string that matches '${TOOL_NAME_PATTERN.source}'.`,
    );
    if (definition.parameters) checkToolSchema(definition.name, definition.parameters, isGemini);
  }
  return makeBlock('tools', 'tool', tool, JSON.stringify(tool));
}

export const openAiCommon: Pick<Api, 'callPrefix' | 'buildErrorBody' | 'buildRateLimitHeaders'> = {
  callPrefix: 'call_',
  buildErrorBody: ({ status, message, details }) => ({
    error: {
      message,
      type: status >= 500 ? 'server_error' : 'invalid_request_error',
      param: null,
      code: details.code ?? ERROR_CODES[status] ?? null,
    },
  }),
  buildRateLimitHeaders: (tokens) => ({
    'x-ratelimit-limit-requests': '5000',
    'x-ratelimit-remaining-requests': '4999',
    'x-ratelimit-reset-requests': '12ms',
    'x-ratelimit-limit-tokens': '2000000',
    'x-ratelimit-remaining-tokens': String(Math.max(0, 2_000_000 - tokens)),
    'x-ratelimit-reset-tokens': '6m0s',
  }),
};
