import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { buildHistory, startChat, createWriteReply } from './support';

const smallTail = { settings: { keepRecentTokens: 1000, foldEarly: false } };

describe('/compact', () => {
  test('passes on the focus and shows the summary with its sizes', async () => {
    const chat = await startChat(smallTail);
    await buildHistory(chat);
    chat.fake.queue({ text: 'The gist.' });
    expect(await chat.getOutput('/compact keep the port numbers')).toMatch(/^Compacted from ~.* to ~.*The gist\./s);
    expect(chat.getLastRequestText()).toContain('keep the port numbers');
  });

  test('a short history is a notice, and a failed summary an error', async () => {
    const chat = await startChat(smallTail);
    expect(await chat.run('/compact')).toMatchObject({ type: 'notice' });
    await buildHistory(chat);
    chat.fake.respond = () => ({ text: 'Cut o', stop: 'length' });
    await expect(chat.run('/compact')).rejects.toThrow();
    expect(chat.agent.conversation.compactions).toEqual([]);
  });
});

describe('/tree', () => {
  test('goes to the end of a turn without a request, and shows both branches', async () => {
    const { runTurn, run, getOutput, fake, getLastRequestText } = await startChat();
    const first = await runTurn('apples', { text: 'Red.' });
    const second = await runTurn('pears');
    await run(`/tree ${first}`);
    expect(fake.requests).toHaveLength(2);
    const third = await runTurn('plums');
    expect(getLastRequestText().match(/apples|Red\.|pears|plums/g)).toEqual(['apples', 'Red.', 'plums']);
    expect(
      (await getOutput('/tree'))
        .replace(/ +\[.*/g, '')
        .split('\n')
        .slice(2),
    ).toEqual([
      expect.stringMatching(`^  #${first} apples .* · 1 step · \\d+s$`),
      expect.stringMatching(`^    #${second} pears .* · another branch$`),
      expect.stringMatching(`^\\* #${third} plums .* · branches from "apples"$`),
    ]);
    await run(`/tree #${second}`);
    await runTurn('more');
    expect(getLastRequestText().match(/apples|pears|plums/g)).toEqual(['apples', 'pears']);
  });

  test('edit branches from before a message and offers its text', async () => {
    const { runTurn, run, getLastRequestText } = await startChat();
    const first = await runTurn('aples');
    expect(await run(`/tree edit ${first}`)).toMatchObject({ type: 'draft', text: 'aples' });
    await runTurn('apples');
    expect(getLastRequestText()).not.toContain('aples');
  });

  test('offers to restore files only when they differ, back and forward again', async () => {
    const { runTurn, getOutput, directory } = await startChat();
    const content = () => readFileSync(join(directory, 'a.txt'), 'utf8');
    const first = await runTurn('one', createWriteReply('a.txt', 'one'));
    const second = await runTurn('two', createWriteReply('a.txt', 'two'));
    expect(await getOutput(`/tree ${second}`)).not.toContain('restore');
    for (const [id, before, after] of [
      [first, 'two', 'one'],
      [second, 'one', 'two'],
    ]) {
      expect(await getOutput(`/tree ${id}`)).toContain(`/tree restore ${id}`);
      expect(content()).toBe(before);
      await getOutput(`/tree restore ${id}`);
      expect(content()).toBe(after);
      expect(await getOutput(`/tree ${id}`)).not.toContain('restore');
    }
  });

  test('a summary can be edited and undone, and the turns since stay', async () => {
    const chat = await startChat(smallTail);
    const { run, runTurn, getOutput, getLastRequestText, agent, fake } = chat;
    await buildHistory(chat);
    fake.queue({ text: 'The gist.' });
    await run('/compact');
    const { id } = agent.conversation.compactions[0];
    expect(await run(`/tree summary ${id}`)).toEqual({ type: 'draft', text: `/tree summary ${id} The gist.` });
    await run(`/tree summary ${id} My own\n\nwords.`);
    await runTurn('later');
    expect(getLastRequestText()).toMatch(/My own(\n|\\n){2}words\./);
    expect(getLastRequestText()).not.toMatch(/The gist|answer-0/);
    await run(`/tree undo ${id}`);
    await runTurn('last');
    expect(getLastRequestText()).toMatch(/answer-0.*later/s);
    expect(await getOutput('/tree')).toMatch(/Summary, .* undone/);
  });

  test('a long session comes a page at a time, and the pages hold every turn', async () => {
    const { agent, run } = await startChat();
    for (let count = 0; count < 520; count++) agent.log.append({ type: 'user', text: `turn ${count}` });
    const labels = new Set();
    for (let line = '/tree'; line;) {
      const { blocks } = (await run(line)).report;
      expect(blocks.at(-1).rows.length).toBeLessThanOrEqual(50);
      for (const { label } of blocks.at(-1).rows) labels.add(label);
      line = blocks[0].actions?.[0].command;
    }
    expect(labels.size).toBe(520);
  });

  test.each(['999', 'restore 999', 'edit 0', 'summary 0 text', 'undo 0', 'sideways'])(
    'refuses %s',
    async (argument) => {
      const { run, runTurn, agent } = await startChat();
      await runTurn('hello');
      const { length } = agent.log.events;
      await expect(run(`/tree ${argument}`)).rejects.toThrow(/\/tree/);
      expect(agent.log.events).toHaveLength(length);
    },
  );
});

describe('/undo', () => {
  test("restores the last turn's files, except one that the user changed since", async () => {
    const { runTurn, getOutput, directory } = await startChat();
    await runTurn('one', createWriteReply('old.txt', 'old'));
    await runTurn('two', createWriteReply('a.txt', 'a'), createWriteReply('b.txt', 'b'));
    await runTurn('thanks');
    writeFileSync(join(directory, 'b.txt'), 'mine');
    expect(await getOutput('/undo skip')).toMatch(/before "two".*b\.txt +skipped.*a\.txt +restored/s);
    expect(['old.txt', 'a.txt'].map((name) => existsSync(join(directory, name)))).toEqual([true, false]);
    expect(readFileSync(join(directory, 'b.txt'), 'utf8')).toBe('mine');
  });

  test('the model is told once, and only of the files that were restored', async () => {
    const { runTurn, getOutput, directory, getLastRequestText } = await startChat();
    await runTurn('one', createWriteReply('a.txt', 'a'), createWriteReply('b.txt', 'b'));
    writeFileSync(join(directory, 'b.txt'), 'mine');
    await getOutput('/undo skip');
    await runTurn('two');
    await runTurn('three');
    expect(getLastRequestText().match(/The user undid[^\]]*/g)).toEqual([
      expect.stringMatching(/to \W+a\.txt\W+\. Read/),
    ]);
  });

  test('the model is not told of changes that were made on another branch', async () => {
    const { runTurn, run, directory, getLastRequestText } = await startChat();
    const first = await runTurn('one');
    await runTurn('two', createWriteReply('a.txt', 'a'));
    await run(`/tree ${first}`);
    await run(`/tree restore ${first}`);
    await runTurn('three');
    expect(existsSync(join(directory, 'a.txt'))).toBe(false);
    expect(getLastRequestText()).not.toContain('undid');
  });

  test('reports when there is nothing to undo', async () => {
    const { runTurn, getOutput } = await startChat();
    expect(await getOutput('/undo')).toMatch(/No file has been changed/);
    await runTurn('one', createWriteReply('a.txt', 'a'));
    await getOutput('/undo');
    expect(await getOutput('/undo')).toMatch(/already undone/);
  });
});

describe('/pin', () => {
  test.each(['remove the debug flag', 'message 3 people first', 'list every change', 'remove 2 tests'])(
    '"%s" is a note',
    async (note) => {
      const { run, agent } = await startChat();
      await run(`/pin ${note}`);
      expect(agent.conversation.pins).toMatchObject([{ text: note }]);
    },
  );

  test('messages are pinned once, listed and removed', async () => {
    const { run, getOutput, runTurn, agent } = await startChat();
    const asked = await runTurn('Use tabs.', { text: 'Port 8080.' });
    const answered = agent.log.events.findLast(({ type }) => type === 'reply').id;
    for (const id of [asked, answered, asked]) await run(`/pin message ${id}`);
    const [first] = agent.conversation.pins;
    expect((await getOutput('/pin')).match(/Use tabs|Port 8080/g)).toEqual(['Use tabs', 'Port 8080']);
    await run(`/pin remove ${first.id}`);
    expect(agent.conversation.pins).toMatchObject([{ text: 'Port 8080.', source: answered }]);
    await expect(run(`/pin remove ${first.id}`)).rejects.toThrow(/no such pin/);
    await expect(run('/pin message 0')).rejects.toThrow(/not a message/);
  });
});
