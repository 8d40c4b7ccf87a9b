import type * as z from 'zod';
import { readCurrentText } from '../../workspace/text-file';
import { parseArguments } from '../arguments';
import {
  defineTool,
  type DescribedTool,
  type EditPlan,
  type ReadText,
  type ToolContext,
  type ToolDefinition,
} from '../types';
import { findRevision } from './revisions';
import { saveChanges } from './save';

interface EditToolDefinition<Schema extends z.ZodObject> extends Omit<
  ToolDefinition<Schema>,
  'run' | 'planEdit' | 'kind' | 'concurrent'
> {
  planEdit(input: z.output<Schema>, context: ToolContext, readText: ReadText): Promise<EditPlan>;
}

/** Defines a tool that computes its changes without side effects, so that an approval can show them in advance. */
export function defineEditTool<Schema extends z.ZodObject>(definition: EditToolDefinition<Schema>): DescribedTool {
  const { name, input: schema, planEdit } = definition;
  return defineTool({
    ...definition,
    kind: 'edit',
    concurrent: false,
    planEdit: async (input, context, readText) => planEdit(parseArguments(name, schema, input), context, readText),
    async run(input, context) {
      const { changes, output } = await planEdit(input, context, async (path) => {
        const written = findRevision(context, path)?.written;
        return written ? written.expected : readCurrentText(context.workspace, path);
      });
      return { ...output, text: output.text + (await saveChanges(context, changes)) };
    },
  });
}
