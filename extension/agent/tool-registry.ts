import { loadTools } from '../tools';
import type { Tool } from '../tools/types';
import type { AgentContext } from './agent-context';

/** Starts the MCP servers, which may need approval, and returns their tools. */
export function loadMcpTools(agentContext: AgentContext, signal: AbortSignal): Promise<Tool[]> {
  const { services, approvals } = agentContext;
  return services.mcp.loadTools(
    async (permission) => void (await approvals.ask(permission, { signal })),
    (text) => agentContext.emit({ type: 'warning', text }),
    signal,
    (text) => agentContext.emit({ type: 'notice', text }),
  );
}

/** Loads the main agent's tools for one turn. */
export function resolveTools(agentContext: AgentContext, signal: AbortSignal): Promise<Tool[]> {
  return loadTools(agentContext.services.host.workspace, loadMcpTools(agentContext, signal));
}
