// Converts a Jupyter notebook to and from a text with one section per cell, so that the text tools work on cells.
import { randomBytes } from 'node:crypto';
import { stripVTControlCharacters } from 'node:util';
import { findNodeAtLocation, type Node, parseTree } from 'jsonc-parser';
import * as z from 'zod';
import { UserError } from '../base/errors';
import { sliceText } from '../base/text';

/** Per cell. Half is taken from each end, since a traceback ends with its cause. */
const MAX_OUTPUT_CHARS = 1000;
const INTRODUCTION =
  '<<< Notebook. To add a cell, insert a line such as "<<< new cell: code >>>". Outputs cannot be edited. >>>';
const HEADER = /^<<< (?:Notebook\..*|output|(?:cell (\d+)|new cell): (code|markdown|raw)) >>>$/;

const multilineText = z.union([z.string(), z.array(z.string()).transform((lines) => lines.join(''))]);
const outputSchema = z.object({
  text: multilineText.optional(),
  traceback: z.array(z.string()).optional(),
  data: z.looseObject({ 'text/plain': multilineText.optional() }).optional(),
});
const notebookSchema = z.object({
  nbformat_minor: z.coerce.number().default(0),
  cells: z.array(
    z.object({
      cell_type: z.enum(['code', 'markdown', 'raw']),
      source: multilineText,
      outputs: z.array(outputSchema.catch({ text: '[invalid output omitted]' })).catch([]),
    }),
  ),
});
type Notebook = z.output<typeof notebookSchema>;

interface Section {
  /** Index of the cell in the original notebook; absent for a new cell. */
  index?: number;
  cellType: string;
  lines: string[];
}

/** Python writes and accepts `NaN` and `Infinity` in JSON. They become zeros of the same length, so offsets stay valid. */
function maskNonFiniteNumbers(json: string): string {
  if (!/NaN|Infinity/.test(json)) return json;
  let isInString = false;
  return json.replace(/\\.|"|NaN|Infinity/g, (token) => {
    if (token === '"') isInString = !isInString;
    return isInString || token === '"' ? token : '0'.padEnd(token.length);
  });
}

/** Returns `undefined` unless `json` is a notebook of format 4. */
function parseNotebook(json: string): Notebook | undefined {
  try {
    return notebookSchema.safeParse(JSON.parse(maskNonFiniteNumbers(json))).data;
  } catch {
    return undefined;
  }
}

const isEscapedHeader = (line: string): boolean => HEADER.test(line.replace(/^\\+/, ''));
const splitLines = (text: string): string[] => text.split(/\r?\n/);
const escapeHeaders = (text: string): string[] =>
  splitLines(text).map((line) => (isEscapedHeader(line) ? `\\${line}` : line));

function formatOutputs(outputs: Notebook['cells'][number]['outputs']): string {
  const parts = outputs.map(({ text, traceback, data = {} }) => {
    const omittedTypes = Object.keys(data).filter((type) => type !== 'text/plain');
    const omission = omittedTypes.length ? `[${omittedTypes.join(', ')} omitted]` : '';
    return [text ?? traceback?.join('\n') ?? data['text/plain'] ?? '', omission].join(' ').trimEnd();
  });
  const text = stripVTControlCharacters(parts.join('\n'));
  if (text.length <= MAX_OUTPUT_CHARS) return text;
  const gap = `\n[${text.length - MAX_OUTPUT_CHARS} characters omitted]\n`;
  return sliceText(text, 0, MAX_OUTPUT_CHARS / 2) + gap + sliceText(text, text.length - MAX_OUTPUT_CHARS / 2);
}

/** Returns the cells of `json` as text, or `undefined` if it is not a valid notebook. */
export function formatNotebook(json: string): string | undefined {
  const lines = parseNotebook(json)?.cells.flatMap(({ cell_type, source, outputs }, index) => [
    `<<< cell ${index + 1}: ${cell_type} >>>`,
    ...escapeHeaders(source),
    ...(outputs.length ? ['<<< output >>>', ...escapeHeaders(formatOutputs(outputs))] : []),
  ]);
  return lines && `${[INTRODUCTION, ...lines].join('\n')}\n`;
}

export function hasCellHeaders(text: string): boolean {
  return HEADER.test(splitLines(text.trimStart())[0] ?? '');
}

function parseSections(text: string): Section[] {
  const sections: Section[] = [];
  let section: Section | 'output' | undefined;
  for (const line of splitLines(text.replace(/\r?\n$/, ''))) {
    const [header, cellNumber, cellType] = HEADER.exec(line) ?? [];
    if (cellType) sections.push((section = { index: cellNumber ? +cellNumber - 1 : undefined, cellType, lines: [] }));
    else if (header) section = header === '<<< output >>>' ? 'output' : undefined;
    else if (typeof section === 'object') section.lines.push(isEscapedHeader(line) ? line.slice(1) : line);
    else if (!section && line.trim())
      throw new UserError(
        'invalid_notebook_edit',
        'Nothing was written: text must follow a cell header, such as "<<< new cell: code >>>".',
      );
  }
  return sections;
}

/** The output sections of `text`, which an edit may drop with their cells but not change. */
function listOutputLines(text: string): string[] {
  let isOutput = false;
  return splitLines(text).filter((line) => {
    if (HEADER.test(line)) isOutput = line === '<<< output >>>';
    return isOutput && line.trim();
  });
}

function assertOutputsUnchanged(json: string, text: string): void {
  const originalLines = new Set(listOutputLines(formatNotebook(json) ?? ''));
  const changedLine = listOutputLines(text).find((line) => !originalLines.has(line));
  if (changedLine === undefined) return;
  throw new UserError(
    'invalid_notebook_edit',
    `Nothing was written: ${JSON.stringify(changedLine)} would be in an output section. Put it before "<<< output >>>", or in a new cell.`,
  );
}

/** Returns `json` with the cells of `text`. Unchanged cells, outputs and metadata keep their exact bytes. */
export function applyNotebookText(json: string, text: string): string {
  assertOutputsUnchanged(json, text);
  const { cells, nbformat_minor } = parseNotebook(json) as Notebook;
  const cellsNode = findNodeAtLocation(parseTree(maskNonFiniteNumbers(json)) as Node, ['cells']) as Node;
  const [, newline = '', indent = ''] = /^\s*\{(\r\n?|\n)(?:[ \t]*[\r\n])*([ \t]*)/.exec(json) ?? [];
  const breakLine = (depth: number): string => newline + indent.repeat(depth);
  const stringify = (value: unknown, depth: number): string =>
    JSON.stringify(value, undefined, indent).replaceAll('\n', breakLine(depth));
  const sliceJson = (start: number, { offset, length }: Node): string => json.slice(start, offset + length);

  const usedIndexes = new Set<number>();
  const cellTexts = parseSections(text).map(({ index = -1, cellType, lines }) => {
    const source = lines.join('\n');
    const sourceLines = source ? source.split(/(?<=\n)/) : [];
    const original = cells[index];
    const node = cellsNode.children?.[index];
    if (!node || !original || usedIndexes.has(index) || original.cell_type !== cellType) {
      const isCode = cellType === 'code';
      const cell = {
        cell_type: cellType,
        ...(isCode && { execution_count: null }),
        // Cell ids are required from format 4.5, and invalid before it.
        ...(nbformat_minor >= 5 && { id: randomBytes(4).toString('hex') }),
        metadata: {},
        ...(isCode && { outputs: [] }),
        source: sourceLines,
      };
      return stringify(cell, 2);
    }
    usedIndexes.add(index);
    if (splitLines(original.source).join('\n') === source) return sliceJson(node.offset, node);
    const { offset, length } = findNodeAtLocation(node, ['source']) as Node;
    return json.slice(node.offset, offset) + stringify(sourceLines, 3) + sliceJson(offset + length, node);
  });
  const list = cellTexts.length ? `[${cellTexts.map((cell) => breakLine(2) + cell).join(',')}${breakLine(1)}]` : '[]';
  return json.slice(0, cellsNode.offset) + list + json.slice(cellsNode.offset + cellsNode.length);
}

export const EMPTY_NOTEBOOK = '{\n "cells": [],\n "metadata": {},\n "nbformat": 4,\n "nbformat_minor": 5\n}\n';
