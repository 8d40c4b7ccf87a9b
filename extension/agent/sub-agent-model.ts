import type { AgentDefinition } from '../instructions/agents';
import type { AgentContext } from './agent-context';

/** Makes `Claude Sonnet 4.6 (copilot)`, `anthropic/claude-sonnet-4-6` and `claude-sonnet-4-6-20260101` equal. */
function normalizeModelName(name: string): string {
  return name
    .toLowerCase()
    .replace(/^.*\/|\s*[([].*$|-\d{8}$/g, '')
    .replace(/[\s.]+/g, '-');
}

/**
 * Returns the model for a sub-agent. A definition selects only among the models of the parent's provider, so that a
 * project file cannot send the code elsewhere.
 */
export async function selectSubAgentModel(
  { services: { host, providers }, emit }: AgentContext,
  parentModel: string,
  definition: AgentDefinition | undefined,
  isCheap: boolean | undefined,
): Promise<string> {
  const smallModel = host.settings.get().delegateModel || providers.getSmallModel(parentModel) || parentModel;
  if (isCheap) return smallModel;
  if (!definition?.models.length) return parentModel;
  // Includes the geography of a Bedrock id, which may be a data residency requirement.
  const providerPrefix = /^[^/]+\/(?:[a-z.-]*anthropic\.|arn:)?/.exec(parentModel)![0];
  for (const name of definition.models.map(normalizeModelName)) {
    if (name === 'small' || name === 'haiku') return smallModel;
    const isMatch = (ref: string): boolean =>
      /^[a-z]+$/.test(name) ? normalizeModelName(ref).split('-').includes(name) : normalizeModelName(ref) === name;
    if (name === 'inherit' || isMatch(parentModel)) return parentModel;
    const [newest] = (await providers.listModels())
      .map(({ ref }) => ref)
      .filter((ref) => ref.startsWith(providerPrefix) && isMatch(ref))
      .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }));
    if (newest) return newest;
  }
  emit({
    type: 'warning',
    text: `The agent "${definition.name}" runs on ${parentModel}: this provider has no ${definition.models.join(' or ')}.`,
  });
  return parentModel;
}
