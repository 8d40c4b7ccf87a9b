import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { startAgent } from '../support/agent';
import { createCallReply, getLastRequestText, countOccurrences, scriptReplies } from '../support/scripted-replies';

it('/reload resends a nested instruction file only if it changed, and reports its deletion', async () => {
  const { agent, fake, directory } = await startAgent({ files: { 'sub/AGENTS.md': 'RULE-ONE', 'sub/x': 'x' } });
  const reloaded = async () => {
    await agent.reload();
    await agent.send({ text: 'Next' });
    return getLastRequestText(fake);
  };
  scriptReplies(fake, [createCallReply('read_file', { path: 'sub/x' })]);
  await agent.send({ text: 'Read' });
  expect(countOccurrences(await reloaded(), 'RULE-ONE')).toBe(1);
  writeFileSync(join(directory, 'sub/AGENTS.md'), 'RULE-TWO');
  expect(await reloaded()).toMatch(/RULE-ONE.*RULE-TWO/s);
  rmSync(join(directory, 'sub/AGENTS.md'));
  expect(await reloaded()).toMatch(/RULE-TWO.*AGENTS.md no longer apply/s);
});
