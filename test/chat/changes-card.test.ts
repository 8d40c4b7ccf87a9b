import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createShellReply } from '../workspace/checkpoints-support';
import { startChat } from './panel';

test("the card lists a command's changes, offers a choice on a conflict, and follows a redo", async () => {
  const { panel, fake, directory } = await startChat({ files: { a: 'one\n', b: 'one\n' } });
  fake.queue(createShellReply('sed -i s/one/two/ a b'), { text: 'done' });
  await panel.send('go').then(panel.settle);
  const getUndoneFlags = () => panel.getRowsByKind('changes')[0].files.map(({ undone }) => undone);
  writeFileSync(join(directory, 'b'), 'mine\n');

  await panel.act({ type: 'undoChanges', turnEnd: panel.getRowsByKind('changes')[0].turnEnd }).then(panel.settle);
  expect(getUndoneFlags()).toEqual([false, false]);
  const [line] = JSON.stringify(panel.getView().report).match(/\/undo [\d-]+ skip/);
  await panel.act({ type: 'command', line }).then(panel.settle);
  expect(['a', 'b'].map((name) => readFileSync(join(directory, name), 'utf8'))).toEqual(['one\n', 'mine\n']);
  expect(getUndoneFlags()).toEqual([true, false]);

  await panel.send('/redo').then(panel.settle);
  expect(getUndoneFlags()).toEqual([false, false]);
});
