// Describes tool calls for the panel, records and the command line. It needs only the call, so it works on any log.
import { truncateToLine } from '../base/text';
import type { ToolCall } from '../session/content';
import type { SessionEvent } from '../session/events';
import { builtInTools } from './index';
import type { CallDetails, DescribedTool, ToolKind, ToolLabels } from './types';

const MAX_PROGRESS_ARGUMENT_CHARS = 100;

export interface CallDescription extends CallDetails {
  kind: ToolKind;
  labels: ToolLabels;
  /** The parsed arguments; undefined if they are not a JSON object. */
  input: Record<string, unknown> | undefined;
  paths: string[];
}

function findTool(name: string): DescribedTool | undefined {
  return builtInTools.find((tool) => tool.name === name);
}

function parseInput({ input }: ToolCall): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(input);
    return value && typeof value === 'object' ? (value as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}

export function getToolKind(name: string): ToolKind {
  return findTool(name)?.kind ?? 'other';
}

/** A tool that is not built in (an MCP tool, a removed tool, a misspelt name) is labelled with its name. */
export function describeToolCall(call: ToolCall): CallDescription {
  const tool = findTool(call.name);
  const input = parseInput(call);
  const details = tool?.describe(input ?? {});
  return {
    ...details,
    kind: tool?.kind ?? 'other',
    labels: tool?.labels ?? { icon: 'tools', pending: call.name, done: call.name },
    input,
    paths: details?.paths?.filter((path): path is string => Boolean(path)) ?? [],
  };
}

/** Formats a finished call for the command line. `input` is the call's raw arguments. */
export function formatCallProgress(input: string, { name, outcome, isError }: SessionEvent<'tool_result'>): string {
  return `${name} ${truncateToLine(input, MAX_PROGRESS_ARGUMENT_CHARS)}: ${outcome ?? (isError ? 'failed' : 'done')}`;
}
