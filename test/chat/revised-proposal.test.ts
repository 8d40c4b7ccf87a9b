import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startChat, waitUntil } from './panel';

const createEdit = (old_text, new_text) => ({ name: 'edit_file', input: { path: 'a.txt', old_text, new_text } });

test("the user's revision replaces all of a reply's edits to a file, and the model is told", async () => {
  const { panel, fake, agent, directory } = await startChat({
    files: { 'a.txt': '\uFEFFone\r\ntwo\r\n' },
    interactive: true,
  });
  const path = join(directory, 'a.txt');
  fake.queue(
    { calls: [{ name: 'read_file', input: { path: 'a.txt' } }] },
    { calls: [createEdit('one', 'ONE'), createEdit('two', 'TWO')] },
    { text: 'done' },
  );
  await panel.send('go');
  const { id } = await waitUntil(() => agent.approvals.pending[0]);
  agent.approvals.reviseEdit(id, path, 'ONE\r\nmine\r\n');
  await waitUntil(() => JSON.stringify(panel.getStatus().approval).includes('mine'));
  await panel.act({ type: 'allow', approval: id, always: false }).then(panel.settle);

  expect(readFileSync(path, 'utf8')).toBe('\uFEFFONE\r\nmine\r\n');
  expect(agent.log.getEventsByType('file_change')).toHaveLength(1);
  const results = agent.log.getEventsByType('tool_result').slice(1);
  expect(results.map(({ isError }) => Boolean(isError))).toEqual([false, false]);
  expect(results[0].text).toMatch(/The user changed your proposal for a\.txt.*-TWO\n\+mine/s);
  expect(results[1].text).toContain('supersedes');
});
