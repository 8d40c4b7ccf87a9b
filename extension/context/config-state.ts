import { isDeepStrictEqual } from 'node:util';
import type { ConfigUpdate, ModelInfo } from '../providers/types';
import type { ToolSchema } from '../session/content';
import type { EventBody, SessionEvent } from '../session/events';
import type { Effort } from '../settings/schema';
import type { ContextItem } from './types';

type ToolChanges = Pick<ConfigUpdate, 'addedTools' | 'removedTools'>;

function diffTools(before: ToolSchema[], after: ToolSchema[]): ToolChanges {
  const hasTool = (tools: ToolSchema[], name: string): boolean => tools.some((tool) => tool.name === name);
  return {
    addedTools: after.filter(({ name }) => !hasTool(before, name)),
    removedTools: before.map(({ name }) => name).filter((name) => !hasTool(after, name)),
  };
}

/** The effort and tools in force: those of a prefix, with the `config_update` events since. */
export class ConfigState {
  /** Each update since the prefix, with the effort and tools that result from it. */
  readonly revisions: { eventId: number; effort?: Effort; tools: ToolSchema[] }[] = [];

  constructor(private readonly prefix?: SessionEvent<'prefix'>) {}

  get effort(): Effort | undefined {
    return (this.revisions.at(-1) ?? this.prefix)?.effort;
  }

  get tools(): ToolSchema[] {
    return (this.revisions.at(-1) ?? this.prefix)?.tools ?? [];
  }

  applyUpdate({ id, effort = this.effort, addedTools, removedTools }: SessionEvent<'config_update'>): void {
    const tools = [...this.tools.filter(({ name }) => !removedTools.includes(name)), ...addedTools];
    this.revisions.push({ eventId: id, effort, tools });
  }

  /** Whether `effort` is in force, or an update can set it. An update cannot restore the provider's default. */
  acceptsEffort(model: ModelInfo, effort: Effort | undefined): boolean {
    if (effort === this.effort) return true;
    return Boolean(effort && !this.prefix?.updatesRejected && model.acceptedChanges?.includes('effort'));
  }

  /** Returns the update that results in `effort` and `tools`, or `undefined` if they need a new prefix. */
  draftUpdate(
    model: ModelInfo,
    effort: Effort | undefined,
    tools: ToolSchema[],
  ): EventBody<'config_update'> | undefined {
    const { prefix } = this;
    if (!prefix || prefix.updatesRejected || !this.acceptsEffort(model, effort)) return undefined;
    const changes = diffTools(this.tools, tools);
    const declaredTools = [prefix, ...this.revisions].flatMap((revision) => revision.tools);
    const redefinesTool = tools.some((tool) =>
      declaredTools.some((declared) => declared.name === tool.name && !isDeepStrictEqual(declared, tool)),
    );
    // Claude keeps its cache only if the prefix was declared for tool changes.
    const isPrepared = model.cache?.marks !== 'cache_control' || prefix.expectsToolChanges;
    const accepted = (isPrepared && model.acceptedChanges) || [];
    if (
      redefinesTool ||
      (changes.addedTools.length && !accepted.includes('addTools')) ||
      (changes.removedTools.length && !accepted.includes('removeTools'))
    )
      return undefined;
    return { type: 'config_update', ...(effort !== this.effort && { effort }), ...changes };
  }

  /**
   * Positions each update before the first later reply in `items`, or else at the end. Updates at one position are
   * merged, so those whose steps were folded or summarised are restated once, before the tail.
   */
  positionUpdates(items: readonly ContextItem[]): ConfigUpdate[] {
    const revisionsByIndex = new Map(
      this.revisions.map((revision) => [
        items.findIndex(
          ({ kind, event }, index) =>
            kind === 'reply' && event.id > revision.eventId && items[index - 1]?.kind !== 'reply',
        ),
        revision,
      ]),
    );
    let previous: { effort?: Effort; tools: ToolSchema[] } = this.prefix ?? { tools: [] };
    return [...revisionsByIndex].flatMap(([index, revision]) => {
      const effort = revision.effort === previous.effort ? undefined : revision.effort;
      const changes = diffTools(previous.tools, revision.tools);
      previous = revision;
      if (!effort && !changes.addedTools.length && !changes.removedTools.length) return [];
      return [{ beforeIndex: index < 0 ? undefined : index, effort, ...changes }];
    });
  }
}
