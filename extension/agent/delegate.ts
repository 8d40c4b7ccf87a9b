import { Conversation } from '../context/conversation';
import { UserError } from '../base/errors';
import type { SessionLog } from '../session/log';
import { createSubSession } from '../session/store';
import { getOutputSizes } from '../spill/sizes';
import type { SubAgentTask, ToolContext, ToolOutput } from '../tools/types';
import { CacheMissDetector } from '../usage/cache-miss-detector';
import { runTurn } from './loop';
import { appendPrompt } from './messages';
import { resolveStepContext, type AgentContext, type Turn } from './agent-context';
import { findAgents, type AgentDefinition } from '../instructions/agents';
import { createInstructionReader } from '../tools/instruction-reader';
import { selectSubAgentTools } from '../tools/peer-names';
import { selectSubAgentModel } from './sub-agent-model';

function createSubAgentContext(
  parent: AgentContext,
  log: SessionLog,
  agent: string,
  callId: string,
  definition?: AgentDefinition,
): AgentContext {
  return {
    services: parent.services,
    workspace: parent.workspace,
    log,
    conversation: new Conversation(log),
    approvals: parent.approvals,
    hooks: parent.hooks,
    quota: parent.quota,
    cacheMissDetector: new CacheMissDetector(log),
    parent: { agentContext: parent, agent, callId, definition },
    emit: (event) => parent.emit({ ...event, agent }),
    setActivity(activity) {
      if (activity.state === 'retrying')
        parent.emit({
          type: 'progress',
          callId,
          text: `${activity.reason} Trying again (${activity.attempt} of ${activity.attempts}).\n`,
        });
    },
    checkBudget: (nextRequest) => parent.checkBudget(nextRequest),
    async drainPromptQueue() {},
    runSubAgent: parent.runSubAgent,
  };
}

async function findDefinition(
  { workspace }: AgentContext,
  name: string | undefined,
): Promise<AgentDefinition | undefined> {
  if (!name) return undefined;
  const definitions = await findAgents(await createInstructionReader(workspace));
  const definition = definitions.find((candidate) => candidate.name === name);
  if (definition) return definition;
  const names = definitions.map((candidate) => candidate.name).join(', ');
  throw new UserError('agent_not_found', `There is no agent "${name}". Omit agent, or use one of: ${names}.`);
}

/** Runs `task` with the tools of the parent's turn. Adds the sub-agent's log to `logs`, where the panel follows it. */
export async function runSubAgent(
  { agentContext: parent, tools }: Turn,
  { task, cheap, agent: agentName }: SubAgentTask,
  { callId, handle, signal, settings, limit }: ToolContext,
  logs: Map<string, SessionLog>,
): Promise<ToolOutput> {
  const { model: parentModel, effort } = await resolveStepContext(parent);
  const definition = await findDefinition(parent, agentName);
  const model = await selectSubAgentModel(parent, parentModel.ref, definition, cheap);
  const agent = `a${handle.slice(1)}`;
  const log = createSubSession(parent.log, agent);
  const agentContext = createSubAgentContext(parent, log, agent, callId, definition);
  logs.set(agent, log);
  const release = log.acquireLock();
  try {
    log.append({ type: 'model', model, effort });
    parent.log.append({ type: 'delegation', callId, agent, model });
    // A sub-agent inherits its parent's plan mode and pins.
    if (parent.conversation.planMode) log.append({ type: 'plan_mode', on: true });
    for (const { text } of parent.conversation.pins) log.append({ type: 'pin', text });
    appendPrompt(agentContext, { text: task }, false);

    const { ending, text, message } = await runTurn(
      agentContext,
      async () => selectSubAgentTools(tools, definition),
      signal,
    );
    if (ending === 'end_turn')
      return { text, stays: 'summary', bounded: text.length <= getOutputSizes({ settings, limit }).readBack };
    throw new UserError(
      'subagent_failed',
      `The sub-agent did not finish. ${message ?? ''}${text ? `\nIts last words:\n${text}` : ''}`,
    );
  } finally {
    release();
  }
}
