// `-o stream-json`: the documented events. They are mapped from the log, whose format is not a public interface.
import type { Agent } from '../agent/types';
import { toWorkspacePath } from '../base/workspace-path';
import { getReplyText, getToolCalls } from '../context/items';
import { isCompaction, type SessionEvent } from '../session/events';
import { describeToolCall } from '../tools/describe';
import { countInputTokens } from '../session/content';
import { getChangeKind } from '../workspace/changes';
import { printJson } from './terminal';

function toStreamEvents(event: SessionEvent, { workspace }: Agent): object[] {
  if (isCompaction(event)) {
    const { type: kind, tokensBefore: tokens_before, tokensAfter: tokens_after } = event;
    return [{ type: 'compaction', kind, tokens_before, tokens_after }];
  }
  switch (event.type) {
    case 'reply': {
      const text = getReplyText(event.blocks);
      const calls = getToolCalls(event.blocks).map((call) => ({
        type: 'tool_call',
        id: call.id,
        name: call.name,
        input: describeToolCall(call).input ?? call.input,
      }));
      return [...(text ? [{ type: 'message', text }] : []), ...calls];
    }
    case 'tool_result': {
      const { callId: id, name, text, isError = false, outcome } = event;
      return [{ type: 'tool_result', id, name, text, is_error: isError, outcome }];
    }
    case 'file_change':
      return [{ type: 'file_change', path: toWorkspacePath(workspace, event.path), kind: getChangeKind(event) }];
    case 'usage': {
      const { model, cost, agent, usage } = event;
      const tokens = {
        input_tokens: countInputTokens(usage),
        cached_input_tokens: usage.cacheRead,
        output_tokens: usage.output,
      };
      return [{ type: 'usage', model, agent, estimated_cost: cost, ...tokens }];
    }
    default:
      return [];
  }
}

/** Prints a `start` event, then each later event until the returned function is called. */
export function streamEvents(agent: Agent): () => void {
  printJson({ type: 'start', session_id: agent.log.id, cwd: agent.workspace.folders[0] });
  const unsubscribers = [
    agent.log.subscribe((event) => toStreamEvents(event, agent).forEach(printJson)),
    agent.subscribe((event) => {
      if (event.type === 'warning' || event.type === 'notice') printJson({ type: event.type, text: event.text });
    }),
  ];
  return () => unsubscribers.forEach((unsubscribe) => unsubscribe());
}
