// A server that rejects one tool's schema rejects every request. Moving that schema into the tool's description keeps
// both the request and the tool usable.

/** The fields that a tool definition has in any of the three APIs. */
interface ToolDefinition {
  name?: string;
  description?: string;
  input_schema?: object;
  parameters?: object;
  /** Chat Completions nests the definition here. */
  function?: ToolDefinition;
  /** The members of a Responses namespace. */
  tools?: ToolDefinition[];
}

const UNCONSTRAINED_SCHEMA = { type: 'object', properties: {}, additionalProperties: true };
/** OpenAI's wording. */
const TOOL_NAME_IN_ERROR = /schema for (?:function|tool) \W*([\w-]+)/i;
/** The field paths of Anthropic (`tools.3.custom.input_schema`) and Gemini (`function_declarations[3].parameters`). */
const TOOL_INDEX_IN_ERROR =
  /(?:tools|function_declarations)[.[](\d+)\]?\.(?:custom\.|function\.)?(?:input_schema|parameters)/;

/** An error that names no tool, such as llama.cpp's "JSON schema conversion failed" or "failed to parse grammar". */
const UNATTRIBUTED_SCHEMA_ERROR = /\b(?:schema|grammar)\b/i;
const MCP_TOOL_PREFIX = 'mcp__';
/** Stands for every MCP tool in place of a tool name. */
const ALL_MCP_TOOLS = `${MCP_TOOL_PREFIX}*`;

const getTools = (body: unknown): ToolDefinition[] => (body as ToolDefinition).tools ?? [];

/** The name of the tool in `body` whose schema `errorText` rejects, if any. */
export function findRejectedTool(body: unknown, errorText: string): string | undefined {
  const tool = getTools(body)[Number(TOOL_INDEX_IN_ERROR.exec(errorText)?.[1])];
  return TOOL_NAME_IN_ERROR.exec(errorText)?.[1] ?? (tool?.function ?? tool)?.name;
}

/** The tool name that stands for all MCP tools if `errorText` concerns a schema. Built-in schemas are portable. */
export function findSuspectTools(errorText: string): string | undefined {
  return UNATTRIBUTED_SCHEMA_ERROR.test(errorText) ? ALL_MCP_TOOLS : undefined;
}

/** A copy of `body` with the schema of `toolName` in its description, or `undefined` if there is no schema to move. */
export function moveSchemaToDescription<Body>(body: Body, toolName: string): Body | undefined {
  let isMoved = false;
  const rewriteTool = (tool: ToolDefinition): ToolDefinition => {
    if (tool.function) return { ...tool, function: rewriteTool(tool.function) };
    if (tool.tools) return { ...tool, tools: tool.tools.map(rewriteTool) };
    const schemaKey = tool.input_schema ? 'input_schema' : 'parameters';
    const isSelected = toolName === ALL_MCP_TOOLS ? tool.name?.startsWith(MCP_TOOL_PREFIX) : tool.name === toolName;
    if (!isSelected || !tool[schemaKey] || tool[schemaKey] === UNCONSTRAINED_SCHEMA) return tool;
    isMoved = true;
    const description = `${tool.description}\nJSON Schema of the arguments: ${JSON.stringify(tool[schemaKey])}`;
    return { ...tool, description, [schemaKey]: UNCONSTRAINED_SCHEMA };
  };
  const tools = getTools(body).map(rewriteTool);
  return isMoved ? { ...body, tools } : undefined;
}
