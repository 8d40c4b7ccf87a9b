import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withEditor } from './support/editor';
import { computeMedian, printMethod, formatMs, printFigure } from './support/figures';
import { type Call, model, MODEL } from './support/model';

const EDITS = 9;
const FILES = { 'notes.md': 'with no language server', 'count.ts': 'checked by TypeScript' };

const createEditCalls = (path: string, count: number): Call[] => [
  { name: 'edit_file', input: { path, old_text: `= ${count};`, new_text: `= ${count + 1};` } },
];

printMethod(
  'the packaged extension in code-server, from the reply that asks for an edit to the next request. ' +
    'The edits cause no error, and the wait for the language server is included.',
);
await withEditor(async (editor) => {
  await editor.send(`/model ${MODEL} `);
  await editor.send('/approvals acceptEdits ');
  for (const [path, kind] of Object.entries(FILES)) {
    writeFileSync(join(editor.directory, path), 'export const count = 0;\n');
    model.queueSteps(Array.from({ length: EDITS }, (_, count) => createEditCalls(path, count)));
    await editor.send(`Count up in ${path}`);
    await editor.panel().getByLabel(`Review ${path}, edited`).waitFor();
    const [, first, ...later] = model.latenciesMs;
    printFigure(`The first edit of a file, ${kind}`, formatMs(first));
    printFigure('  A later one', formatMs(computeMedian(later)));
  }
});
