// Reduces a prefix (system prompt and tool schemas) that leaves no room for a conversation.
import { sliceText } from '../base/text';
import type { RequestContext } from '../context/conversation';
import type { PromptSection, ToolSchema } from '../session/content';
import type { EventBody } from '../session/events';

/** A prefix over `trigger` of `limits.limit` is reduced to `target` of it. */
const PREFIX_RATIOS = { trigger: 0.8, target: 0.5 };
const MAX_LISTED_TOOLS = 5;

/** In a small window the trigger is lowered, as far as `target`, to leave this much for the conversation. */
const MIN_CONVERSATION_TOKENS = 4000;

function getMaxPrefixTokens(limit: number): number {
  return Math.max(
    limit * PREFIX_RATIOS.target,
    Math.min(limit * PREFIX_RATIOS.trigger, limit - MIN_CONVERSATION_TOKENS),
  );
}

type Prefix = EventBody<'prefix'>;

const countSectionChars = (sections: PromptSection[]): number =>
  sections.reduce((sum, { text }) => sum + text.length, 0);
const countSchemaChars = (schemas: ToolSchema | ToolSchema[]): number => JSON.stringify(schemas).length;

/** True if the current prefix is too large for `limits.limit`, or was reduced for a different limit. */
export function needsPrefixReduction({ conversation, limits }: RequestContext): boolean {
  const reducedForLimit = conversation.prefix?.reduction?.limit;
  if (reducedForLimit) return reducedForLimit !== limits.limit || conversation.fixedTokens >= limits.limit;
  return conversation.fixedTokens > getMaxPrefixTokens(limits.limit);
}

function truncateSection(section: PromptSection, maxChars: number): PromptSection {
  const notice =
    section.kind === 'instructions'
      ? `\n[The rest does not fit the context. It still applies: read ${JSON.stringify(section.label)} when you need it.]`
      : '\n[The rest does not fit the context.]';
  if (section.text.length <= Math.max(maxChars, notice.length)) return section;
  return { ...section, text: sliceText(section.text, 0, Math.max(0, maxChars - notice.length)) + notice };
}

/** Returns `prefix` unchanged if it fits. Otherwise omits the largest MCP tools and truncates the longest sections. */
export function reducePrefix(
  prefix: Prefix,
  { conversation, limits }: RequestContext,
): { prefix: Prefix; warning?: string } {
  const { estimate } = conversation;
  if (
    countSectionChars(prefix.sections) + countSchemaChars(prefix.tools) <=
    estimate.tokensToChars(getMaxPrefixTokens(limits.limit))
  )
    return { prefix };

  const mcpTools = prefix.tools.filter(({ name }) => name.startsWith('mcp_'));
  const userSections = prefix.sections.filter(({ kind }) => kind !== 'built-in');
  const requiredChars =
    countSchemaChars(prefix.tools.filter((tool) => !mcpTools.includes(tool))) +
    countSectionChars(prefix.sections) -
    countSectionChars(userSections);
  let availableChars = Math.max(0, estimate.tokensToChars(limits.limit * PREFIX_RATIOS.target) - requiredChars);

  // Tools and sections each get half of `availableChars`, plus whatever the other leaves unused.
  let toolBudget = Math.max(availableChars / 2, availableChars - countSectionChars(userSections));
  const omittedTools: string[] = [];
  for (const tool of mcpTools.toSorted((a, b) => countSchemaChars(a) - countSchemaChars(b))) {
    const chars = countSchemaChars(tool);
    if (chars > toolBudget) omittedTools.push(tool.name);
    else [toolBudget, availableChars] = [toolBudget - chars, availableChars - chars];
  }

  const truncated = new Map<PromptSection, PromptSection>();
  for (const [index, section] of userSections.toSorted((a, b) => a.text.length - b.text.length).entries()) {
    const result = truncateSection(section, Math.floor(availableChars / (userSections.length - index)));
    if (result !== section) truncated.set(section, result);
    availableChars -= result.text.length;
  }

  const toolList = omittedTools.slice(0, MAX_LISTED_TOOLS).join(', ');
  const changes = [
    ...[...truncated.keys()].map(({ label }) => `${label} was truncated`),
    ...(omittedTools.length ? [`${omittedTools.length} MCP tools were omitted, including ${toolList}`] : []),
  ];
  return {
    prefix: {
      ...prefix,
      sections: prefix.sections.map((section) => truncated.get(section) ?? section),
      tools: prefix.tools.filter(({ name }) => !omittedTools.includes(name)),
      reduction: { limit: limits.limit, omittedTools },
    },
    warning: changes.length
      ? `The instructions and tools do not fit the limit of ${limits.limit} tokens: ${changes.join('; ')}. Shorten them and run /reload, or choose a model with a larger window.`
      : undefined,
  };
}
