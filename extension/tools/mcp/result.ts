import { isDeepStrictEqual } from 'node:util';
import { isSpecType, type ContentBlock } from '@modelcontextprotocol/client';
import * as z from 'zod';
import type { Image } from '../../session/content';
import { parseJsonString } from './arguments';
import { readContent } from './content';
import { isJsonObject } from './schema';

/** The tool has already run, so a block that does not match the protocol is passed on as JSON and fails nothing. */
const unknownBlock = z.unknown().transform((block): ContentBlock => ({ type: 'text', text: JSON.stringify(block) }));

export const toolResultSchema = z.object({
  content: z.array(z.union([z.custom<ContentBlock>(isSpecType.ContentBlock), unknownBlock])).nullish(),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().nullish(),
});

export type ServerToolResult = z.infer<typeof toolResultSchema>;

/** Whether `blocks` already hold `structured`, or the value that it wraps in one field such as `result`. */
function isDuplicate(structured: unknown, blocks: ContentBlock[]): boolean {
  const texts = blocks.flatMap((block) => (block.type === 'text' ? block.text : []));
  const parsedTexts = texts.map(parseJsonString);
  const fieldValues = isJsonObject(structured) ? Object.values(structured) : [];
  const forms = fieldValues.length === 1 ? [structured, fieldValues[0]] : [structured];
  return [blocks, texts, parsedTexts, ...texts, ...parsedTexts].some((candidate) =>
    forms.some((form) => isDeepStrictEqual(form, candidate)),
  );
}

/** The result's content, followed by its `structuredContent` as JSON unless the content repeats it. */
export async function readToolResult(result: ServerToolResult): Promise<{ text: string; images: Image[] }> {
  const blocks = result.content ?? [];
  const structured = result.structuredContent ?? undefined;
  const { text, images } = await readContent(blocks);
  if (structured === undefined || (text && isDuplicate(structured, blocks))) return { text, images };
  return { text: [text, JSON.stringify(structured)].filter(Boolean).join('\n'), images };
}
