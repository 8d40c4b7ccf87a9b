/** Limit on one server message: over twice the largest context window. The SDK's buffering is slow above it. */
export const MAX_MESSAGE_BYTES = 10_000_000;
export const MAX_IMAGE_COUNT = 8;
/** Limit on the pages of one list, in case the server's cursor never ends. */
export const MAX_PAGE_COUNT = 200;

/** Characters of tool schemas declared in every request, about 4,000 tokens. Other tools are looked up on demand. */
export const SCHEMA_BUDGET_CHARS = 12_000;
/** Servers generated from an API specification have very long descriptions. */
export const MAX_DESCRIPTION_CHARS = 2000;
/** Limit on one server's `instructions`, which stay in the context. */
export const MAX_INSTRUCTION_CHARS = 2000;
/** The tool name limit of the OpenAI and Anthropic APIs. */
export const MAX_NAME_CHARS = 64;
/** Limit on one `mcp_find_tools` result, below the spill threshold. */
export const MAX_LOOKUP_CHARS = 8000;
export const MAX_LOOKUP_SCHEMA_COUNT = 5;
/** Limit on one server's entries in an `mcp_list_resources` result. */
export const MAX_LISTED_RESOURCE_COUNT = 100;

/** After this delay, the user is told which servers are still starting. */
export const SLOW_START_MS = 2000;

function readTimeoutSeconds(variable: string, defaultSeconds: number): number {
  const configuredSeconds = Number(process.env[variable]);
  return configuredSeconds > 0 ? configuredSeconds : defaultSeconds;
}

/** The default allows `npx` to download a server on first use. */
export const getStartTimeoutSeconds = (): number => readTimeoutSeconds('LONGWICK_MCP_START_SECONDS', 30);
/** A progress notification resets this timeout. */
export const getCallTimeoutSeconds = (): number => readTimeoutSeconds('LONGWICK_MCP_CALL_SECONDS', 300);
