import { describe, expect, it } from 'vitest';
import {
  createCallReply,
  createRange,
  generateFiles,
  getEventsByType,
  getLastRequestText,
  getRejections,
  isSummaryRequest,
  runReadingTurn,
  scriptReplies,
} from '../support/scripted-replies';
import { startChat } from './support';

const files = { ...generateFiles(40, 9000), 'a.js': 'one\ntwo\nthree\n' };
const createEdit = (old_text, new_text) => createCallReply('edit_file', { path: 'a.js', old_text, new_text });
const createPlan = (status) => createCallReply('write_plan', { items: [{ text: 'Rename the port', status }] });

async function runTurn({ agent, fake }, text, steps = []) {
  scriptReplies(fake, steps);
  await agent.send({ text });
}

describe('/fold', () => {
  it('folds every step with no request, as /context estimated, and can be undone', async () => {
    const chat = await startChat({ files });
    const { agent, fake } = chat;
    expect(await chat.getOutput('/fold')).toBe('There are no steps to fold.');
    await runReadingTurn(agent, fake, 'First task', [0, 1, 2]);
    expect(await chat.getOutput('/context')).toMatch(/Fold frees ~[\d.]+k of [\d.]+k tokens for ~/);
    const { fold: preview } = await agent.previewCompactions();
    expect(await chat.getOutput('/fold')).toMatch(/^Folded 4 steps/);
    expect(agent.getContextContents().tokens).toBe(preview.tokensBefore - preview.freedTokens);
    expect(await chat.getOutput('/fold')).toBe('There are no steps to fold.');
    expect(fake.requests).toHaveLength(4);

    await runTurn(chat, 'Second task');
    expect(getLastRequestText(fake)).toMatch(/First task.*Done\..*Second task/s);
    expect(getLastRequestText(fake)).not.toContain('f2 line');
    await chat.run(`/tree undo ${getEventsByType(agent, 'fold')[0].id}`);
    await runTurn(chat, 'Third task');
    expect(getLastRequestText(fake)).toContain('f2 line');
    expect(getRejections(fake)).toEqual([]);
  });

  it('stops after the turn with the given ID, and rejects any other ID', async () => {
    const chat = await startChat({ files });
    await runReadingTurn(chat.agent, chat.fake, 'First task', [0]);
    await runReadingTurn(chat.agent, chat.fake, 'Second task', [1]);
    await expect(chat.run('/fold 9999')).rejects.toThrow('That is not a turn on this branch');
    await expect(chat.run('/fold soon')).rejects.toThrow('Usage: /fold [ID]');
    await chat.run(`/fold #${getEventsByType(chat.agent, 'user')[0].id}`);
    await runTurn(chat, 'Third task');
    expect(getLastRequestText(chat.fake)).not.toContain('f0 line');
    expect(getLastRequestText(chat.fake)).toContain('f1 line');
  });
});

describe('a record', () => {
  it('identifies each edit, and the files that a command changed', async () => {
    const chat = await startChat({ files });
    await runTurn(chat, 'Edit', [
      createEdit('one\ntwo', 'one\n  second'),
      createEdit('three\n', ''),
      createCallReply('shell', { command: `node -e "fs.writeFileSync('b.js', '')"` }),
    ]);
    await chat.run('/fold');
    expect(getEventsByType(chat.agent, 'fold')[0].record).toMatch(
      /edited a.js adding "second" \[r1, lines? [\d-]+\], a.js removing "three" \[r2.*; ran ".*" \(changing b.js\) \[r3\]/,
    );
  });

  it('is followed by the plan only while the plan is unfinished', async () => {
    const chat = await startChat({ files });
    await runTurn(chat, 'Plan', [createPlan('pending')]);
    for (const text of ['Continue', 'Continue again']) {
      await chat.run('/fold');
      await runTurn(chat, text);
      expect(getLastRequestText(chat.fake).match(/\[ \] Rename the port/g)).toHaveLength(1);
    }
    await runTurn(chat, 'Finish', [createPlan('done')]);
    await chat.run('/fold');
    await runTurn(chat, 'Next task');
    expect(getLastRequestText(chat.fake)).not.toContain('Rename the port');
  });

  it("dates a sub-agent's report", async () => {
    const chat = await startChat({ files });
    await runTurn(chat, 'Delegate', [createCallReply('delegate', { task: 'Find the port' }), { text: 'Port 80.' }]);
    await chat.run('/fold');
    await runTurn(chat, 'Next task');
    expect(getLastRequestText(chat.fake)).toMatch(/delegated work here, on \d{4}-\d\d-\d\d.*predates.*Port 80/s);
  });
});

describe('/compact', () => {
  it('asks before it replaces a record to free little, and runs with --force', async () => {
    const chat = await startChat({ files });
    await runReadingTurn(chat.agent, chat.fake, 'First task', createRange(0, 30));
    await runTurn(chat, 'Second task');
    expect(await chat.getOutput('/compact ports')).toMatch(
      /would free only ~.* tokens for ~\$.*\/compact --force ports/s,
    );
    expect(chat.fake.requests.some(isSummaryRequest)).toBe(false);
    await chat.run('/compact --force ports');
    expect(chat.fake.requests.at(-1).text).toContain('focus on: """ports"""');
  });

  it("lists a changed file with its edit's handle, and files that a command changed", async () => {
    const chat = await startChat({ files, settings: { keepRecentTokens: 1000, foldEarly: false } });
    await runTurn(chat, 'Edit', [
      createEdit('one', 'first'),
      createCallReply('read_file', { path: 'a.js' }),
      createCallReply('shell', { command: `node -e "fs.writeFileSync('b.js', '')"` }),
    ]);
    await runReadingTurn(chat.agent, chat.fake, 'Read', [0, 1, 2]);
    await chat.run('/compact');
    expect(getEventsByType(chat.agent, 'summary')[0].after).toContain('last changed: "a.js" [r1], "b.js" [r3].');
  });
});

it.each([
  ['new_prefix', () => '/model anthropic/claude-opus-5-5'],
  ['edited', (agent) => `/context fold ${getEventsByType(agent, 'tool_result')[0].id}`],
])(
  'an automatic fold has the trigger %s, not expired, after a command reset the cache',
  async (trigger, getCommand) => {
    const chat = await startChat({ files });
    await runReadingTurn(chat.agent, chat.fake, 'First task', createRange(0, 20));
    await chat.run(getCommand(chat.agent));
    await runTurn(chat, 'Second task');
    expect(getEventsByType(chat.agent, 'fold')).toMatchObject([{ trigger }]);
  },
);
