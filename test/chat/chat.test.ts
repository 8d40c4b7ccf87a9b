import { existsSync, readFileSync, appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createAgent } from '../../extension/agent/agent';
import { UserError } from '../../extension/base/errors';
import { MAX_ROWS_PER_UPDATE } from '../../extension/protocol/rows';
import { createSession, getSessionDirectory } from '../../extension/session/store';
import { createGate } from '../support/gate';
import { startChat, waitUntil } from './panel';

const TOKEN = `ghp_${'a1B2'.repeat(9)}`;
const createWriteCall = (path: string, content = 'new\n') => ({ name: 'write_file', input: { path, content } });

describe('a long session', () => {
  async function streamIntoSession(turns: number) {
    const { agent, fake, openPanel } = await startChat({ fake: { window: 1_000_000 } });
    agent.log.file = undefined;
    for (let turn = 0; turn < turns; turn++) {
      agent.log.append({ type: 'user', text: `Question ${turn}` });
      agent.log.append({
        type: 'reply',
        model: 'x/y',
        blocks: [{ type: 'text', text: `Answer ${turn}` }],
        stop: 'end',
      });
      agent.log.append({ type: 'turn_end', ending: 'end_turn' });
    }
    const panel = await openPanel();
    const held = createGate();
    fake.queue({ text: 'Some words. '.repeat(200), chunkDelayMs: 2, wait: held.wait });
    await panel.send('Go on');
    await waitUntil(() => panel.getRowsByKind('reply').at(-1)?.text === 'Some words. '.repeat(200));
    return { panel, held, openPanel, largest: Math.max(...panel.received.map((sent) => JSON.stringify(sent).length)) };
  }

  test('updates are no larger at 10,000 messages than at 100, and a stream is sent once', async () => {
    const [short, long] = [await streamIntoSession(50), await streamIntoSession(5000)];
    expect(long.largest).toBeLessThan(short.largest * 1.2);
    expect(long.panel.getView().rows.size).toBeLessThan(2 * MAX_ROWS_PER_UPDATE);
    const wordsSent = JSON.stringify(long.panel.received).match(/words/g)!;
    expect(wordsSent.length).toBeLessThanOrEqual(200);
  });

  test('a panel that loads mid-stream is restored, and fetches and finds earlier rows', async () => {
    const { panel, held, openPanel } = await streamIntoSession(500);
    const reloaded = await openPanel();
    expect(reloaded.getRows()).toEqual(panel.getRows().slice(-MAX_ROWS_PER_UPDATE));
    expect(reloaded.getStatus().activity.state).toBe('thinking');

    expect(await reloaded.ask({ kind: 'find', text: 'ANSWER 123' })).toEqual([{ index: 247, nth: 0 }]);
    expect(await reloaded.ask({ kind: 'find', text: 'words' })).toHaveLength(200);
    await reloaded.receive({ type: 'rows', from: 240, to: 1000 });
    expect(reloaded.getView().rows.get(247)).toMatchObject({ text: 'Answer 123' });
    expect(reloaded.getView().rows.size).toBe(2 * MAX_ROWS_PER_UPDATE);

    held.open();
    await reloaded.settle();
    expect(reloaded.getView()).toMatchObject({ count: 1003, isOutOfSync: false });
  });
});

describe('approvals', () => {
  test('neither a message sent during an approval nor a click for another session approves it', async () => {
    const { panel, fake, directory } = await startChat({ interactive: true });
    fake.queue({ calls: [createWriteCall('a.txt')] });
    await panel.send('Write it');
    const { view } = await waitUntil(() => panel.getStatus().approval);
    expect(view).toMatchObject({
      title: 'Create a.txt?',
      files: [{ diff: { lines: [{ change: 'added', text: 'new' }] } }],
    });

    await panel.send('yes');
    await panel.receive({ type: 'act', session: 'other', action: { type: 'allow', approval: view.id, always: false } });
    await waitUntil(() => panel.getStatus().queued.includes('yes'));
    expect(panel.getStatus().approval?.view.id).toBe(view.id);

    await panel.act({ type: 'refuse', approval: view.id, reason: 'Not there' });
    await panel.settle();
    expect(existsSync(join(directory, 'a.txt'))).toBe(false);
    expect(panel.getSteps()).toMatchObject([{ verb: 'Write', state: 'refused', reason: 'Not there' }]);
  });

  test('control characters in a command are escaped', async () => {
    const { panel, fake } = await startChat({ interactive: true });
    fake.queue({ calls: [{ name: 'shell', input: { command: 'touch a\u202Eb' } }] });
    await panel.send('Run it');
    expect((await waitUntil(() => panel.getStatus().approval)).view.code).toBe('touch a\\u{202e}b');
  });

  test('a background session reports that it needs approval', async () => {
    const { panel, fake, agent, chat, window, directory } = await startChat({ interactive: true });
    fake.queue({ calls: [createWriteCall('a.txt')] });
    await panel.send('In the background');
    window.running.push((window.active = createAgent(agent.services, createSession([directory]))));
    chat.refresh();
    await waitUntil(() => panel.getStatus().others[0]?.needsUser);
    expect(panel.getStatus()).toMatchObject({ others: [{ title: 'In the background' }], recent: [], approval: null });
    expect(panel.getRows()).toEqual([]);
  });
});

describe('typed text is never lost', () => {
  test.each(['/autocompact sideways', '/no-such-command', 'Read @huge.bin'])('when %s fails', async (text) => {
    const { panel, editorServices, fake } = await startChat();
    editorServices.resolveMentions.mockRejectedValue(new UserError('file_too_large', 'huge.bin is too large.'));
    await panel.send(text);
    await waitUntil(() => panel.getComposeMessages().length);
    expect(panel.getComposeMessages()).toMatchObject([{ text }]);
    expect(panel.getStatus().notices).toMatchObject([{ level: 'error' }]);
    expect(fake.requests).toEqual([]);
  });

  test('a queued prompt is returned when a panel connects, without duplicating its mentions', async () => {
    const { panel, editorServices, fake, agent, openPanel } = await startChat();
    fake.queue({ text: 'Working ', wait: createGate().wait });
    await panel.send('First');
    await waitUntil(() => panel.getRowsByKind('reply').length);
    editorServices.resolveMentions.mockResolvedValue([{ type: 'text', label: 'a.txt', text: 'contents' }]);
    const selection = { type: 'text', label: 'selection', text: 'chosen' } as const;
    await panel.act({ type: 'send', text: 'See @a.txt', attachments: [selection] });
    panel.close();
    agent.stop();
    await waitUntil(() => agent.activity.state === 'idle');
    expect((await openPanel()).getComposeMessages()).toEqual([
      { type: 'compose', text: 'See @a.txt', attachments: [selection] },
    ]);
  });
});

test.each([
  null,
  { type: 'act', session: '', action: { type: 'openLink', url: 'command:workbench.action.quit' } },
  { type: 'act', session: '', action: { type: 'openLink', url: 'file:///etc/hosts' } },
  { type: 'act', session: '', action: { type: 'send', text: 7, attachments: [] } },
  { type: 'rows', from: -1, to: 1 },
])('the message %j is refused', async (message) => {
  const { panel, editorServices, agent } = await startChat();
  await panel.receive(message?.type === 'act' ? { ...message, session: agent.log.id } : message);
  await panel.settle();
  expect(panel.getStatus().notices[0]?.text).toMatch(/refused/);
  expect(editorServices.openLink).not.toHaveBeenCalled();
});

test('no secret reaches the webview, whole or in part', async () => {
  const { panel, fake } = await startChat({ files: { 'notes.txt': `token ${TOKEN}\n` } });
  const calls = [{ name: 'shell', input: { command: `cat notes.txt # ${TOKEN}` } }, createWriteCall('b.txt', TOKEN)];
  fake.queue({ thinking: `I saw ${TOKEN}`, calls }, { text: `It is ${TOKEN}, then.`, chunkDelayMs: 50 });
  await panel.send(`Is it ${TOKEN}?`);
  await panel.settle();
  for (const { key } of panel.getSteps()) await panel.ask({ kind: 'detail', step: key });
  await panel.send('/tree');
  await waitUntil(() => panel.getView().report);
  expect(panel.getRowsByKind('reply')[0]?.text).toBe('It is [hidden], then.');
  expect(JSON.stringify(panel.received)).not.toContain(TOKEN.slice(0, 14));
});

test('a command shows its output while it runs', async () => {
  const { panel, fake } = await startChat();
  fake.queue({ calls: [{ name: 'shell', input: { command: 'printf "\\033[32mcompiling\\033[0m\\n"; sleep 60' } }] });
  await panel.send('Build');
  await waitUntil(() => panel.getSteps()[0]?.tail === 'compiling');
  await panel.act({ type: 'stop' });
  await panel.settle();
  expect(panel.getRowsByKind('ending')).toMatchObject([{ failed: false, remedy: 'retry' }]);

  await panel.send('Never mind');
  await panel.settle();
  expect(panel.getRowsByKind('ending')[0]?.remedy).toBeUndefined();
});

test("a turn's files open in the diff editor and are undone one at a time or together", async () => {
  const { panel, fake, directory, editorServices } = await startChat({ files: { 'a.txt': 'old\n' } });
  const edit = { name: 'edit_file', input: { path: 'a.txt', old_text: 'old', new_text: 'newer' } };
  fake.queue({ calls: [{ name: 'read_file', input: { path: 'a.txt' } }] }, { calls: [edit, createWriteCall('b.txt')] });
  await panel.send('Change them');
  await panel.settle();
  const { turnEnd } = panel.getRowsByKind('changes')[0]!;
  await panel.act({ type: 'showChange', turnEnd, file: 0 });
  expect(editorServices.showChanges.mock.lastCall[1]).toMatchObject([{ path: join(directory, 'a.txt') }]);
  await panel.act({ type: 'showChange', turnEnd });
  expect(editorServices.showChanges.mock.lastCall[1]).toHaveLength(2);
  expect(await panel.ask({ kind: 'lineCounts', turnEnd })).toMatchObject([
    { added: 1, removed: 1 },
    { added: 1, removed: 0 },
  ]);

  await panel.act({ type: 'undoChanges', turnEnd, file: 1 });
  await panel.settle();
  expect(panel.getRowsByKind('changes')[0]?.files).toEqual([
    { path: 'a.txt', change: 'edited', undone: false },
    { path: 'b.txt', change: 'created', undone: true },
  ]);
  await panel.act({ type: 'undoChanges', turnEnd });
  expect(readFileSync(join(directory, 'a.txt'), 'utf8')).toBe('old\n');
});

test('after a restart, undo puts back a file that held a provider key', async () => {
  const key = 'sk-or-held-in-a-file-0123456789';
  const { panel, fake, directory, agent } = await startChat({ files: { 'a.txt': `old ${key}\n` } });
  await agent.services.providers.setKey('openrouter', key);
  fake.queue({ calls: [{ name: 'edit_file', input: { path: 'a.txt', old_text: 'old ', new_text: 'new ' } }] });
  await panel.send('Change it').then(panel.settle);
  agent.services.redactor.setKeys({ values: [], envNames: [] });
  await panel.act({ type: 'undoChanges', turnEnd: panel.getRowsByKind('changes')[0]!.turnEnd });
  expect(readFileSync(join(directory, 'a.txt'), 'utf8')).toBe(`old ${key}\n`);
});

test("a sub-agent's card has its cost, and opens to its steps, also after a restart", async () => {
  const { panel, fake, window, chat, restart } = await startChat({ files: { 'a.txt': 'inside\n' } });
  fake.queue(
    { calls: [{ name: 'delegate', input: { task: 'Look at a.txt' } }] },
    { calls: [{ name: 'read_file', input: { path: 'a.txt' } }] },
    { text: 'It says inside.' },
  );
  await panel.send('Delegate');
  await panel.settle();
  window.active = restart();
  chat.refresh();
  await panel.settle();

  const [card] = panel.getSteps();
  expect(card?.agent?.requests).toBe(2);
  expect(card?.agent?.cost).toBeGreaterThan(0);
  const { name, rows } = (await panel.ask({ kind: 'detail', step: card!.key })).agent!;
  const [read] = rows.flatMap((row) => (row.kind === 'work' ? row.steps : []));
  expect((await panel.ask({ kind: 'detail', step: read!.key, agent: name })).output).toContain('inside');
});

test('a message can be pinned, unpinned, and edited into a new branch', async () => {
  const { panel, agent, fake } = await startChat();
  for (const text of ['One', 'Two']) await panel.send(text).then(panel.settle);
  const [one, two] = panel.getRowsByKind('user');
  await panel.act({ type: 'togglePin', eventId: one!.eventId });
  await panel.settle();
  expect([panel.getRowsByKind('user')[0]?.pinned, agent.conversation.pins[0]?.text]).toEqual([true, 'One']);
  await panel.act({ type: 'togglePin', eventId: one!.eventId });
  expect(agent.conversation.pins).toEqual([]);

  await panel.act({ type: 'edit', eventId: two!.eventId, text: 'Three' });
  await panel.settle();
  expect(panel.getRowsByKind('user').map(({ text }) => text)).toEqual(['One', 'Three']);
  expect(fake.requests.at(-1)?.text).not.toContain('Two');
});

test('an edited message is sent without the file whose mention was removed', async () => {
  const { panel, editorServices, fake } = await startChat();
  const secretFile = { type: 'text', label: '.env', text: 'MENTIONED_TEXT' };
  editorServices.resolveMentions.mockImplementation(async (text) => (text.includes('@.env') ? [secretFile] : []));
  const selection = { type: 'text', label: 'a.ts:1', text: 'SELECTED_TEXT' };
  await panel.act({ type: 'send', text: 'Explain @.env', attachments: [selection] }).then(panel.settle);
  expect(fake.requests.at(-1).text).toContain('MENTIONED_TEXT');

  await panel
    .act({ type: 'edit', eventId: panel.getRowsByKind('user')[0].eventId, text: 'Explain' })
    .then(panel.settle);
  expect(fake.requests.at(-1).text.match(/[A-Z]+_TEXT/g)).toEqual(['SELECTED_TEXT']);
});

test('the cursor position is attached only when it changed', async () => {
  const { panel, editorServices } = await startChat();
  for (const location of ['a.ts:1', 'a.ts:1', 'b.ts:2', 'a.ts:1']) {
    editorServices.getEditorContext.mockReturnValue({ type: 'text', label: location, text: 'The user is here.' });
    await panel.send('Look').then(panel.settle);
  }
  const labels = panel.getRowsByKind('user').map(({ attachments }) => attachments[0]?.label);
  expect(labels).toEqual(['a.ts:1', undefined, 'b.ts:2', 'a.ts:1']);
});

test("a report's button redraws the report", async () => {
  const { panel } = await startChat();
  for (const line of ['/pin Use tabs', '/pin Be brief', '/pin']) await panel.send(line);
  await panel.settle();
  const pins = () => panel.getView().report!.blocks.flatMap((block) => (block.type === 'rows' ? block.rows : []));
  await panel.act({ type: 'command', line: pins()[0]!.actions![0]!.command });
  await panel.settle();
  expect(pins().map(({ label }) => label)).toEqual([expect.stringContaining('Be brief')]);
});

test('a cache notice stays in the footer until the next prompt, and never in the transcript', async () => {
  const { panel, agent } = await startChat();
  const footer = 'cache miss 0/166k';
  agent.log.append({ type: 'cache_notice', footer, text: 'In full', reused: 0, expected: 166_000, extraCost: null });
  await panel.settle();
  expect([panel.getStatus().cacheNotice?.footer, panel.getRows()]).toEqual([footer, []]);
  await panel.send('Next').then(panel.settle);
  expect(panel.getStatus().cacheNotice).toBeNull();
});

test('a turn interrupted by a crash can be continued', async () => {
  const { panel, agent } = await startChat();
  agent.log.append({ type: 'user', text: 'Before the crash' });
  await panel.settle();
  expect(panel.getStatus().activity).toEqual({ state: 'idle', unfinished: true });
  await panel.act({ type: 'remedy', remedy: 'retry' }).then(panel.settle);
  expect(panel.getStatus().activity).toEqual({ state: 'idle', unfinished: false });
  expect(panel.getRows().slice(-2)).toMatchObject([
    { text: 'Done.' },
    { text: expect.stringMatching(/^~\$.* · 1 step · /) },
  ]);
});

test('a damaged log shows a warning', async () => {
  const { panel, agent, window, restart } = await startChat();
  await panel.send('Hello').then(panel.settle);
  appendFileSync(join(getSessionDirectory(agent.log.id), 'transcript.jsonl'), '{"torn\n');
  window.active = restart();
  await panel.settle();
  expect(panel.getStatus().notices).toMatchObject([{ level: 'warning', text: expect.stringContaining('1 line') }]);
  expect(panel.getRows()).toHaveLength(3);
});
