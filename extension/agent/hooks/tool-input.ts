// Converts between the arguments of Longwick's tools and the `tool_input` of their Claude Code equivalents.
import { resolveAndClassifyPath } from '../../workspace/paths';
import type { Workspace } from '../../workspace/types';
import type { HookInput } from './dialects';

/** A Claude Code field, the argument that it stands for, and the conversions if the values differ. */
type FieldMapping = [field: string, argument: string, convert?: { toField: Converter; toArgument: Converter }];
/** `others` holds the arguments, or the fields, that `value` came with. */
type Converter = (value: number, others: HookInput) => number;

const FILE_PATH: FieldMapping = ['file_path', 'path'];
const getFirstLine = (line: unknown): number => Number(line ?? 1);

const FIELD_MAPPINGS = new Map<string, FieldMapping[]>([
  [
    'shell',
    [
      ['run_in_background', 'background'],
      ['timeout', 'timeout', { toField: (seconds) => seconds * 1000, toArgument: (ms) => ms / 1000 }],
    ],
  ],
  [
    'read_file',
    [
      FILE_PATH,
      ['offset', 'start_line'],
      [
        'limit',
        'end_line',
        {
          toField: (endLine, { start_line }) => endLine - getFirstLine(start_line) + 1,
          toArgument: (limit, { offset }) => getFirstLine(offset) + limit - 1,
        },
      ],
    ],
  ],
  ['write_file', [FILE_PATH]],
  ['edit_file', [FILE_PATH, ['old_string', 'old_text'], ['new_string', 'new_text']]],
  ['list_files', [['pattern', 'glob']]],
  [
    'delegate',
    [
      ['prompt', 'task'],
      ['subagent_type', 'agent'],
    ],
  ],
  [
    'use_skill',
    [
      ['skill', 'name'],
      ['args', 'arguments'],
    ],
  ],
]);

function convertFields(toolName: string, source: HookInput, direction: 'toField' | 'toArgument'): HookInput {
  const mappings = FIELD_MAPPINGS.get(toolName) ?? [];
  const [from, to] = direction === 'toField' ? ([1, 0] as const) : ([0, 1] as const);
  return Object.fromEntries(
    Object.entries(source).map(([name, value]) => {
      const mapping = mappings.find((candidate) => candidate[from] === name);
      const convert = mapping?.[2]?.[direction];
      return [mapping?.[to] ?? name, convert && typeof value === 'number' ? convert(value, source) : value];
    }),
  );
}

/** Hooks expect `file_path` to be absolute. It is resolved as the tool resolves it, so that a guard sees the real file. */
export function toAbsolutePath(workspace: Workspace, path: string): string {
  try {
    return resolveAndClassifyPath(workspace, path).path;
  } catch {
    // The tool reports the invalid path.
    return path;
  }
}

export function toHookInput(workspace: Workspace, toolName: string, input: HookInput): HookInput {
  const fields = convertFields(toolName, input, 'toField');
  const { file_path: path } = fields;
  return FIELD_MAPPINGS.has(toolName) && typeof path === 'string'
    ? { ...fields, file_path: toAbsolutePath(workspace, path) }
    : fields;
}

export function toToolArguments(toolName: string, fields: HookInput): HookInput {
  return convertFields(toolName, fields, 'toArgument');
}
