import * as z from 'zod';
import type { Permission } from '../permissions/types';
import type { Step } from '../protocol/rows';
import type { ModelInfo } from '../providers/types';
import type { FileView, Image, Instruction, ToolSchema, PlanItem } from '../session/content';
import type { SessionLog } from '../session/log';
import type { Settings } from '../settings/schema';
import type { OutputExcerpt } from '../spill/reduce';
import type { SandboxAccess } from '../workspace/sandbox/types';
import type { SessionWorkspace } from '../workspace/session-workspace';
import type { Location } from '../workspace/paths';
import type { FileText } from '../workspace/text-file';
import type { Workspace } from '../workspace/types';
import { parseArguments, pickValidArguments } from './arguments';
import type { ToolOutcome } from './outcome';

export interface SubAgentTask {
  task: string;
  /** Selects `delegateModel`, or else the provider's small model. */
  cheap?: boolean;
  /** The name of an agent definition. */
  agent?: string;
}

export interface UserQuestion {
  question: string;
  options: string[];
  /** Replaces the label of the button that answers `skipped`. */
  skipLabel?: string;
}

/** `message` means that the user sent a prompt instead, which the next step appends. */
export type UserAnswer = { type: 'text'; text: string } | { type: 'message' | 'skipped' };

/** The user's version of the text that the edits in `callIds` proposed for one file. */
export interface EditRevision {
  callIds: string[];
  proposedText: string;
  revisedText: string;
  /** Set once `revisedText` is saved. `expected` is the file as the model's edits so far would have left it. */
  written?: { expected: FileText | undefined };
}

export interface ToolContext {
  /** By path, for the edits of the current reply. */
  editRevisions?: ReadonlyMap<string, EditRevision>;
  workspace: SessionWorkspace;
  settings: Settings;
  log: SessionLog;
  /** Where changes to files are recorded, and under which call: a sub-agent's go to its parent. */
  changes: { log: SessionLog; callId: string };
  callId: string;
  /** This call's handle, such as `r12`. */
  handle: string;
  /** The context limit in tokens, which the sizes of results follow. */
  limit: number;
  signal: AbortSignal;
  /**
   * Returns when the action is allowed, with the sandbox that a command must run in. Throws a `PermissionDeniedError`
   * otherwise. Aborting `withdrawal` cancels a pending request, as the call's own signal does.
   */
  requestPermission(permission: Permission, withdrawal?: AbortSignal): Promise<SandboxAccess | undefined>;
  /** Waits for the user's answer. Resolves with `skipped` in a non-interactive run. Rejects if `withdrawal` aborts. */
  askQuestion(question: UserQuestion, withdrawal?: AbortSignal): Promise<UserAnswer>;
  /** Adds to the output that the panel shows while the call runs. */
  reportProgress(text: string): void;
  /** Returns the untruncated views of `path` in the context, oldest first. */
  getFileViews(path: string): FileView[];
  /** Whether an event's text is in the context, uncut. */
  isInContext(eventId: number): boolean;
  /** Whether the calling agent has the tool `name`. */
  isToolAvailable(name: string): boolean;
  /** Runs `task` in a sub-agent with an empty context and returns its report. */
  runSubAgent(task: SubAgentTask): Promise<ToolOutput>;
}

export interface ToolOutput {
  text: string;
  images?: Image[];
  isError?: boolean;
  /** The user's own words in this result, which compactions keep verbatim. */
  userReason?: string;
  outcome?: ToolOutcome;
  /** A line that every shortened form of the result must carry, such as a process id, log path and exit status. */
  status?: string;
  /** The whole output is already in this file of the session's tool-results folder. */
  stored?: string;
  /** Describes the stored output, when `text` is not all of it. */
  whole?: OutputExcerpt;
  /** Replaces the head and tail if the result is spilled. It is already redacted, and includes `status`. */
  preview?: string;
  /** The tool kept within the read-back limits itself, so the result is not spilled. */
  bounded?: boolean;
  file?: FileView;
  /** The views of further files, if the call changed several. */
  otherFiles?: FileView[];
  stays?: 'turn' | 'summary';
  /** Instructions that the call brought into use. They follow the result and never leave the context. */
  instructions?: Instruction[];
}

export interface PlannedChange {
  location: Location;
  current: FileText | undefined;
  /** `null` deletes the file. */
  after: string | null;
  /** The file whose encoding and mode a new file takes, because it is moved here. */
  source?: { path: string; text: FileText };
}

/** The changes of one call, at most one per path, and the call's result if they are saved. */
export interface EditPlan {
  changes: PlannedChange[];
  output: ToolOutput;
}

/** Returns undefined if the resolved `path` does not exist. */
export type ReadText = (path: string) => Promise<FileText | undefined>;

export type ToolKind = Exclude<Step['sort'], 'thought'>;

export interface ToolLabels {
  /** A codicon name. */
  icon: string;
  /** The panel's verb before the call has taken effect. */
  pending: string;
  /** The panel's verb afterwards. */
  done: string;
  /** The past-tense verb in records. Without one, a record shows the tool's name and raw arguments. */
  record?: string;
}

/** What a tool derives from the arguments of one call. */
export interface CallDetails {
  /** What the call operates on, as the model wrote it. */
  subject?: string;
  /** Default `text`. `phrase` is the tool's own wording, which records do not quote and the panel omits. */
  subjectType?: 'text' | 'file' | 'directory' | 'handle' | 'phrase';
  /** The line at which the panel opens a `file` subject. */
  line?: number;
  /** The paths that the call accesses, as written. They select nested instruction files. */
  paths?: (string | undefined)[];
  /** Replaces the list of arguments in the expanded step. */
  inputText?: string;
  plan?: PlanItem[];
}

/** The per-step state that decides which tools are declared to the model. */
export interface ToolSelectionContext {
  model: ModelInfo;
  settings: Settings;
}

export interface Tool {
  name: string;
  /** The names of the equivalent tools in other agents' configuration files, the closest first. */
  peerNames?: { claudeCode: string[]; copilot: string[] };
  /** Given to every sub-agent whatever its definition lists, because compaction depends on it. */
  isEssential?: boolean;
  getSchema(): ToolSchema;
  /** Whether it may run concurrently with adjacent calls of the same reply. */
  concurrent: boolean;
  /** Set on a tool that gives access to undeclared tools. Returns it limited to those that pass `isAllowed`, if any do. */
  limitDeferredTools?(isAllowed: (tool: Tool) => boolean): Tool | undefined;
  /** Withholds the tool from sub-agents. */
  mainAgentOnly?: boolean;
  /** Evaluated before each step, so it must do no I/O. Default true. */
  isEnabled?(context: ToolSelectionContext): boolean;
  /** Computes what `run` would change, without side effects. Files are read only through `readText`. */
  planEdit?(input: unknown, context: ToolContext, readText: ReadText): Promise<EditPlan>;
  /** A thrown error becomes an error result with its message. */
  run(input: unknown, context: ToolContext): Promise<ToolOutput>;
}

export interface DescribedTool extends Tool {
  kind: ToolKind;
  labels?: ToolLabels;
  /** Evaluated once per turn, so it may read files. Default true. */
  isConfigured?(workspace: Workspace): Promise<boolean>;
  /** Must be pure: it also runs for failed calls and for logs of earlier sessions. */
  describe(input: Record<string, unknown>): CallDetails;
}

export interface ToolDefinition<Schema extends z.ZodObject> extends Omit<
  DescribedTool,
  'getSchema' | 'kind' | 'describe' | 'run'
> {
  description: string;
  input: Schema;
  grammar?: ToolSchema['grammar'];
  /** Default `other`. */
  kind?: ToolKind;
  /** `input` is validated per argument: an invalid string is empty, and any other invalid argument is undefined. */
  describe?(input: Partial<z.output<Schema>>): CallDetails;
  run(input: z.output<Schema>, context: ToolContext): Promise<ToolOutput>;
}

export function defineTool<Schema extends z.ZodObject>(definition: ToolDefinition<Schema>): DescribedTool {
  const { name, description, grammar } = definition;
  return {
    kind: 'other',
    ...definition,
    describe: (input) => definition.describe?.(pickValidArguments(definition.input, input)) ?? {},
    getSchema() {
      // Schemas are sent with every request, so uninformative bounds are removed.
      const { $schema, ...parameters } = z.toJSONSchema(definition.input, {
        io: 'input',
        override({ jsonSchema }) {
          if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
          if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
        },
      });
      return { name, description, parameters, ...(grammar && { grammar }) };
    },
    run: async (input, context) => definition.run(parseArguments(name, definition.input, input), context),
  };
}
