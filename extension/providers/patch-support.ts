// Which models get the patch tool, and in which form. The log stores each call as JSON, `{"input": PATCH}`, so that any
// API accepts it in the history; only the Responses adapter converts it to and from free text.
import type { ModelInfo } from './types';

export const PATCH_TOOL_NAME = 'apply_patch';

/** Gateways prefix the id, as in `openai/gpt-5.5`. */
function parseGptVersion({ id }: ModelInfo): number {
  return Number(/(?:^|[/.:])gpt-(\d(?:\.\d+)?)(?!\d)/i.exec(id)?.[1] ?? 0);
}

export function isTrainedOnPatches(model: ModelInfo): boolean {
  return parseGptVersion(model) >= 4.1 || /(?:^|[/.:])gpt-oss/i.test(model.id);
}

/** Whether the Responses API declares and calls the tool `name` as a custom tool. Earlier models accept only functions. */
export function isCustomTool(name: string, model: ModelInfo): boolean {
  return name === PATCH_TOOL_NAME && parseGptVersion(model) >= 5;
}
