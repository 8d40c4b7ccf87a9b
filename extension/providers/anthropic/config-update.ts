// Encodes changes of effort and tools as system messages.
import type * as Beta from '@anthropic-ai/sdk/resources/beta/messages/messages';
import type * as Api from '@anthropic-ai/sdk/resources/messages/messages';
import type { ConfigUpdate, ModelRequest } from '../types';

const EFFORT_BETA = 'mid-conversation-output-config-2026-07-01';
const TOOLS_BETA = 'inline-tools-2026-09-15';

/** Tool changes keep the cache only if a deferred tool was declared from the first request. The model never sees it. */
export const DEFERRED_PLACEHOLDER_TOOL: Api.Tool = {
  name: 'longwick_deferred_placeholder',
  description: 'Reserved. Never call it.',
  input_schema: { type: 'object', properties: {} },
  defer_loading: true,
};

export function listUpdateBetas({ configUpdates = [] }: ModelRequest): string[] {
  return [
    ...(configUpdates.some(({ effort }) => effort) ? [EFFORT_BETA] : []),
    ...(configUpdates.some((update) => update.addedTools.length + update.removedTools.length) ? [TOOLS_BETA] : []),
  ];
}

export function encodeSystemMessage(
  update: ConfigUpdate,
  { tools, configUpdates = [] }: ModelRequest,
): Beta.BetaMessageParam {
  const earlierUpdates = configUpdates.slice(0, configUpdates.indexOf(update));
  const declaredNames = [...tools, ...earlierUpdates.flatMap(({ addedTools }) => addedTools)].map(({ name }) => name);
  const removals = update.removedTools.map((name): Beta.BetaRequestToolRemovalBlock => ({
    type: 'tool_removal',
    tool: { type: 'tool_reference', name },
  }));
  const additions = update.addedTools.map(({ name, description, parameters }): Beta.BetaRequestToolAdditionBlock => ({
    type: 'tool_addition',
    tool: declaredNames.includes(name)
      ? { type: 'tool_reference', name }
      : {
          type: 'tool_definition',
          definition: { name, description, input_schema: parameters as Beta.BetaTool.InputSchema },
        },
  }));
  return {
    role: 'system',
    content: [...removals, ...additions],
    output_config: update.effort && { effort: update.effort },
  };
}

/** A system message's `output_config` applies to one turn, so a changed effort is restated before each later reply. */
export function restateEffort(messages: Beta.BetaMessageParam[]): Api.MessageParam[] {
  let outputConfig: Beta.BetaSystemMessageOutputConfig | undefined;
  return messages.flatMap((message, index): Beta.BetaMessageParam[] => {
    if (message.role === 'system') outputConfig = message.output_config ?? outputConfig;
    if (!outputConfig || message.role === 'assistant') return [message];
    if (message.role === 'system') return [{ ...message, output_config: outputConfig }];
    return messages[index + 1]?.role === 'system'
      ? [message]
      : [message, { role: 'system', content: [], output_config: outputConfig }];
  }) as Api.MessageParam[];
}
