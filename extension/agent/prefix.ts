import { isDeepStrictEqual } from 'node:util';
import { needsPrefixReduction, reducePrefix } from '../compaction/prefix-reduction';
import type { EventBody, SessionEvent } from '../session/events';
import { redactEvent } from '../session/redact-event';
import { selectTools } from '../tools';
import type { Tool } from '../tools/types';
import { loadInstructions, reloadPathInstructions } from '../instructions';
import { appendInstructions } from './messages';
import { getBuiltInSections } from './system-prompt';
import type { StepContext, AgentContext } from './agent-context';
import { isWebSearchRestricted, loadReadDenialCheck } from '../permissions/restrictions';
import { isToolAllowed, WEB_SEARCH_NAMES } from '../tools/peer-names';
import { announceInventory } from './config-inventory';

const usesWebSearch = ({ services, parent }: AgentContext, { model, settings }: StepContext): boolean =>
  model.webSearch &&
  settings.webSearch &&
  isToolAllowed(WEB_SEARCH_NAMES, parent?.definition) &&
  !isWebSearchRestricted(services.host.workspace);

const NO_CONFIG = { effort: undefined, tools: undefined };

function toStoredForm({ log }: AgentContext, prefix: EventBody<'prefix'>): EventBody<'prefix'> {
  return JSON.parse(JSON.stringify(redactEvent(prefix, log.redactor))) as EventBody<'prefix'>;
}

/** Brings the effort and tools of `prefix` into force under the active prefix, and returns whether it could. */
function updateConfig(
  { conversation, log }: AgentContext,
  prefix: EventBody<'prefix'>,
  { model }: StepContext,
): boolean {
  const { config } = conversation;
  const { effort, tools } = prefix;
  const mapByName = (schemas: typeof tools): unknown => new Map(schemas.map((tool) => [tool.name, tool]));
  if (config.effort === effort && isDeepStrictEqual(mapByName(config.tools), mapByName(tools))) return true;
  const lastEvent = conversation.items.at(-1)?.event;
  // Nothing may follow a paused reply, which the next request resumes.
  const isPaused = lastEvent?.type === 'reply' && lastEvent.stop === 'pause';
  const update = isPaused ? undefined : config.draftUpdate(model, effort, tools);
  if (update) log.append(update);
  return update !== undefined;
}

/** Replaces the prefix and its updates, which the server rejected, with one prefix that has their result. */
export function mergeConfigUpdates({ conversation: { prefix, config }, log }: AgentContext): void {
  const { id, parent, at, ...body } = prefix as SessionEvent<'prefix'>;
  log.append({ ...body, effort: config.effort, tools: config.tools, updatesRejected: true });
}

/**
 * Builds the prefix from the current instruction files and `tools`, and appends it if it differs from the active one.
 */
async function rebuildPrefix(agentContext: AgentContext, tools: Tool[], stepContext: StepContext): Promise<void> {
  const { sections, warnings, inventory } = await loadInstructions(
    agentContext.workspace,
    await loadReadDenialCheck(agentContext.workspace),
    agentContext.parent,
  );
  if (!agentContext.parent && !agentContext.conversation.prefix) await announceInventory(agentContext, inventory);
  for (const text of warnings) agentContext.emit({ type: 'warning', text });
  const { conversation, services, parent: parentAgent } = agentContext;
  const { model } = stepContext;
  const previous = conversation.prefix?.model === model.ref ? conversation.prefix : undefined;
  // Only MCP servers change the tools of one model, and a sub-agent's tools never change.
  const expectsToolChanges =
    previous?.expectsToolChanges ??
    (!parentAgent && model.acceptedChanges?.includes('addTools') && services.mcp.getStatus().length > 0);
  const canUseSkills = tools.some(({ name }) => name === 'use_skill');
  const fullPrefix: EventBody<'prefix'> = {
    type: 'prefix',
    model: stepContext.model.ref,
    ...(stepContext.effort && { effort: stepContext.effort }),
    sections: [
      ...getBuiltInSections(agentContext.parent ? 'sub' : 'main'),
      ...sections.filter(({ kind }) => kind !== 'skills' || canUseSkills),
    ],
    tools: selectTools(tools, stepContext).map((tool) => tool.getSchema()),
    webSearch: usesWebSearch(agentContext, stepContext),
    keepsThinking: stepContext.model.thinking === 'kept',
    textOnly: !stepContext.model.images,
    ...(expectsToolChanges && { expectsToolChanges }),
    ...(previous?.updatesRejected && { updatesRejected: true }),
  };
  const { prefix, warning } = reducePrefix(fullPrefix, stepContext);
  const { id, parent, at, ...activePrefix } = agentContext.conversation.prefix ?? {};
  const storedPrefix = toStoredForm(agentContext, prefix);
  const hasSameBase = isDeepStrictEqual({ ...activePrefix, ...NO_CONFIG }, { ...storedPrefix, ...NO_CONFIG });
  if (hasSameBase && updateConfig(agentContext, storedPrefix, stepContext)) return;
  agentContext.log.append(prefix);
  if (warning) agentContext.emit({ type: 'warning', text: warning });
}

/** Implements `/reload`: rebuilds the prefix and rereads the nested instruction files loaded so far. */
export async function reloadInstructions(
  agentContext: AgentContext,
  tools: Tool[],
  stepContext: StepContext,
): Promise<void> {
  await rebuildPrefix(agentContext, tools, stepContext);
  const keys = [...agentContext.conversation.notes.keys()];
  appendInstructions(
    agentContext,
    await reloadPathInstructions(agentContext.workspace, keys, await loadReadDenialCheck(agentContext.workspace)),
  );
}

/**
 * Applies a change of effort or tool list as an update if the model accepts one. Rebuilds the prefix for any other, and
 * if the model, web search or required reduction changed. File edits and upgrades leave it frozen, which preserves the
 * cache.
 */
export async function ensurePrefix(
  agentContext: AgentContext,
  candidates: Tool[],
  stepContext: StepContext,
): Promise<void> {
  const tools = selectTools(candidates, stepContext);
  const { prefix, config } = agentContext.conversation;
  if (
    prefix?.model !== stepContext.model.ref ||
    prefix.webSearch !== usesWebSearch(agentContext, stepContext) ||
    needsPrefixReduction(stepContext)
  )
    return rebuildPrefix(agentContext, tools, stepContext);

  const toolNames = [...config.tools.map(({ name }) => name), ...(prefix.reduction?.omittedTools ?? [])];
  const hasSameTools = toolNames.length === tools.length && tools.every(({ name }) => toolNames.includes(name));
  if (hasSameTools && config.effort === stepContext.effort) return;
  const schemas = hasSameTools
    ? config.tools
    : tools.map((tool) => config.tools.find(({ name }) => name === tool.name) ?? tool.getSchema());
  const changedPrefix = toStoredForm(agentContext, { ...prefix, effort: stepContext.effort, tools: schemas });
  // A reduction can omit other tools once the list changes.
  const needsReduction =
    !hasSameTools && (prefix.reduction ?? reducePrefix(changedPrefix, stepContext).prefix.reduction);
  if (needsReduction || !updateConfig(agentContext, changedPrefix, stepContext))
    await rebuildPrefix(agentContext, tools, stepContext);
}
