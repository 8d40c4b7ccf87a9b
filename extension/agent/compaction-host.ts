import { Compactor } from '../compaction/compactor';
import type { AgentContext } from './agent-context';
import { runPreCompactHooks } from './hooks/lifecycle';
import { appendPendingNotes } from './messages';
import { streamWithRetry } from './model-client';

/** Connects the compaction layer to the provider, log and front end of `agentContext`, for one turn or one `/compact`. */
export function createCompactor(agentContext: AgentContext, signal: AbortSignal): Compactor {
  return new Compactor(agentContext.conversation, {
    async requestSummary(request) {
      const { provider } = await agentContext.services.providers.resolve(request.model.ref);
      const response = await streamWithRetry({ agentContext, provider, request, purpose: 'summary', signal });
      signal.throwIfAborted();
      return response;
    },
    prepareSummary: (isManual, focus) => runPreCompactHooks(agentContext, isManual, focus, signal),
    appendPendingNotes: () => appendPendingNotes(agentContext),
    showWarning: (text) => agentContext.emit({ type: 'warning', text }),
  });
}
