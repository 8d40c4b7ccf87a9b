import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { loadHookFiles } from '../../extension/agent/hooks/config';
import { isProtectedPath } from '../../extension/workspace/paths';
import { buildHistory, createWriteReply, startChat } from '../commands/support';
import { writeFiles } from '../support/fixtures';
import { createTempDirectory } from '../support/isolate';
import { countOccurrences, createCallReply, scriptReplies } from '../support/scripted-replies';

const SETTINGS = '.claude/settings.json';
const RECORD = 'cat >> inputs.jsonl';
const DONE = { text: 'Done.' };
const createHook = (command, matcher?, options = {}) => [
  { matcher, hooks: [{ type: 'command', command, ...options }] },
];
const printJson = (value) => `echo '${JSON.stringify(value)}'`;
const printSpecific = (hookSpecificOutput) => printJson({ hookSpecificOutput });
const createShellReply = (command) => createCallReply('shell', { command });

async function startWithHooks(hooks, { permissions, files, ...options } = {}) {
  const chat = await startChat({ ...options, files: { [SETTINGS]: JSON.stringify({ hooks, permissions }), ...files } });
  const { agent, directory, live, run, getOutput } = chat;
  // Like --yes.
  if (!options.interactive && agent.approvals.mode === 'allowAll') agent.approvals.overrideModeForRun('allowAll');
  const read = (name) => readFileSync(join(directory, name), 'utf8');
  return {
    ...chat,
    read,
    exists: (name) => existsSync(join(directory, name)),
    readInputs: () =>
      read('inputs.jsonl')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    listResults: () => agent.log.getEventsByType('tool_result'),
    getMessages: () =>
      live.flatMap((event) => (event.type === 'warning' || event.type === 'notice' ? event.text : [])).join('\n'),
    waitForApproval: () => vi.waitUntil(() => agent.approvals.pending[0], { timeout: 10_000 }),
    async acceptAll() {
      for (const [line] of (await getOutput('/hooks')).matchAll(/\/hooks accept \w+/g)) await run(line);
    },
  };
}

/** Nobody can be asked, so a call that needs approval is refused. */
async function startAccepted(hooks, options = {}) {
  const chat = await startWithHooks(hooks, { settings: { approvals: 'ask' }, ...options });
  await chat.acceptAll();
  return chat;
}

describe('acceptance', () => {
  test('a definition is shown once, and again when it changes, in every mode', async () => {
    const chat = await startWithHooks(
      { Stop: createHook('echo a >> ran') },
      { interactive: true, settings: { approvals: 'allowAll' } },
    );
    const firstTurn = chat.runTurn('Go.', DONE);
    const approval = await chat.waitForApproval();
    expect(approval.permission).toMatchObject({ subject: 'hooks', definition: 'Stop\n  echo a >> ran' });
    await chat.agent.approvals.answer(approval.id, { allow: true });
    await firstTurn;
    chat.fake.queue(DONE);
    await chat.restart().send({ text: 'Again.' });

    writeFileSync(join(chat.directory, SETTINGS), JSON.stringify({ hooks: { Stop: createHook('echo b >> ran') } }));
    const thirdTurn = chat.runTurn('Again.', DONE);
    await chat.agent.approvals.answer((await chat.waitForApproval()).id, { allow: false });
    await thirdTurn;
    await chat.runTurn('A declined definition is not asked about again.', DONE);
    expect(chat.read('ran')).toBe('a\na\n');
  });

  test('nothing runs unaccepted, revoked, or in an untrusted workspace', async () => {
    const chat = await startWithHooks({ Stop: createHook('touch ran') }, { settings: { approvals: 'acceptEdits' } });
    await chat.runTurn('Go.', DONE);
    expect(chat.getMessages()).toContain('are not accepted');
    await chat.acceptAll();
    await chat.run(/\/hooks revoke \w+/.exec(await chat.getOutput('/hooks'))[0]);
    await chat.runTurn('Go.', DONE);
    await chat.acceptAll();
    chat.host.workspace.trusted = false;
    await chat.runTurn('Go.', DONE);
    expect(chat.exists('ran')).toBe(false);
    chat.host.workspace.trusted = true;
    await chat.runTurn('Go.', DONE);
    expect(chat.exists('ran')).toBe(true);
  });

  test("a project cannot disable the user's hooks", () => {
    writeFiles(homedir(), { [SETTINGS]: JSON.stringify({ hooks: { Stop: createHook('user') } }) });
    const directory = writeFiles(createTempDirectory(), {
      [SETTINGS]: JSON.stringify({ disableAllHooks: true, hooks: { Stop: createHook('project') } }),
    });
    expect(loadHookFiles({ folders: [directory] }).flatMap(({ hooks }) => hooks)).toMatchObject([
      { command: 'user', cwd: directory },
    ]);
  });

  test('/hooks shows control characters, which a terminal would hide', async () => {
    const chat = await startWithHooks({ Stop: createHook('echo \u001b]0; touch hidden \u0007') });
    expect(await chat.getOutput('/hooks')).toContain('echo \\u{1b}]0; touch hidden \\u{7}');
  });

  test('hook files are protected', () => expect(isProtectedPath('.github/hooks/a.json')).toBe(true));

  test('allow rules work once accepted, for each part of a command and for anchored paths', async () => {
    const permissions = { allow: ['Bash(touch a*)', 'Edit(src/**)'], deny: ['Bash(touch ax)'] };
    const chat = await startWithHooks({}, { permissions, settings: { approvals: 'ask' } });
    await chat.runTurn('Go.', createShellReply('touch a0'), createWriteReply('src/0', ''), DONE);
    await chat.acceptAll();
    const commands = ['touch a1', 'touch a2 && touch b', 'touch ax', 'touch a3 > out'].map(createShellReply);
    const writes = ['src/1', 'lib/src/2', 'src/.env', 'src/.mcp.json'].map((path) => createWriteReply(path, ''));
    await chat.runTurn('Go.', ...commands, ...writes, DONE);
    const paths = 'a0 src/0 a1 a2 b ax a3 src/1 lib/src/2 src/.env src/.mcp.json'.split(' ');
    expect(paths.filter(chat.exists)).toEqual(['a1', 'src/1']);
  });
});

describe('tool hooks', () => {
  test("input has Claude Code's names, and matchers and conditions select the calls", async () => {
    const chat = await startWithHooks(
      {
        PreToolUse: [
          ...createHook(RECORD, 'Edit|Read'),
          ...createHook(RECORD, '^Ed'),
          ...createHook(RECORD, 'Bash', { if: 'Bash(git *)' }),
        ],
        PostToolUse: createHook(RECORD, 'Write'),
      },
      { files: { 'a.txt': 'one\ntwo\n' } },
    );
    await chat.runTurn(
      'Go.',
      createCallReply('read_file', { path: 'a.txt', start_line: 2, end_line: 2 }),
      createCallReply('edit_file', { path: 'a.txt', old_text: 'two', new_text: '2' }),
      createShellReply('true'),
      createCallReply('shell', { command: 'true && git --version', timeout: 5 }),
      createWriteReply('b.txt', 'b'),
      DONE,
    );
    const file_path = join(chat.directory, 'a.txt');
    expect(chat.readInputs()).toMatchObject([
      {
        session_id: chat.agent.log.id,
        cwd: chat.directory,
        permission_mode: 'bypassPermissions',
        tool_name: 'Read',
        tool_input: { file_path, offset: 2, limit: 1 },
      },
      {
        hook_event_name: 'PreToolUse',
        tool_name: 'Edit',
        tool_input: { file_path, old_string: 'two', new_string: '2' },
      },
      { tool_name: 'Bash', tool_input: { command: 'true && git --version', timeout: 5000 } },
      { hook_event_name: 'PostToolUse', tool_name: 'Write', tool_response: { success: true } },
    ]);
    expect(existsSync(chat.readInputs()[0].transcript_path)).toBe(true);
  });

  test.each([
    ['echo REASON >&2; exit 2', false],
    [printSpecific({ permissionDecision: 'deny', permissionDecisionReason: 'REASON' }), false],
    [printJson({ decision: 'block', reason: 'REASON', systemMessage: 7 }), false],
    [printSpecific({ permissionDecision: 'ask', permissionDecisionReason: 'REASON' }), false],
    [printJson({ continue: false, stopReason: 'REASON' }), false],
    ['echo REASON >&2; exit 1', true],
  ])('%s: the call runs: %s', async (command, isRun) => {
    const chat = await startWithHooks({ PreToolUse: createHook(command) });
    await chat.runTurn('Go.', createShellReply('touch ran'), DONE);
    expect(chat.exists('ran')).toBe(isRun);
    expect(isRun ? chat.getMessages() : chat.listResults()[0].text).toMatch(
      isRun ? /code 1: REASON/ : /REASON("""|\))/,
    );
  });

  test('allow skips approval, but not rules, plan mode or protected files', async () => {
    const permissions = { deny: ['Bash(touch denied)'], ask: ['Bash(touch asked)'] };
    const chat = await startAccepted(
      { PreToolUse: createHook(printSpecific({ permissionDecision: 'allow' })) },
      { permissions },
    );
    const commands = ['touch allowed', 'touch denied', 'touch asked'].map(createShellReply);
    await chat.runTurn('Go.', ...commands, createWriteReply('written', ''), createWriteReply('.mcp.json', '{}'), DONE);
    chat.agent.setPlanMode(true);
    await chat.runTurn('Go.', createShellReply('touch planned'), createWriteReply('planned', ''), DONE);
    expect(['allowed', 'denied', 'asked', 'written', '.mcp.json', 'planned'].filter(chat.exists)).toEqual([
      'allowed',
      'written',
    ]);
  });

  test.each([
    ['changed', true],
    ['denied', false],
  ])('updatedInput to %s is checked again', async (name, isWritten) => {
    const command = printSpecific({ permissionDecision: 'allow', updatedInput: { file_path: name } });
    const chat = await startAccepted({ PreToolUse: createHook(command) }, { permissions: { deny: ['Edit(denied)'] } });
    await chat.runTurn('Go.', createWriteReply('original', 'text'), DONE);
    expect([chat.exists('original'), chat.exists(name)]).toEqual([false, isWritten]);
  });

  test('a timeout terminates the hook and its children, and does not block', async () => {
    const chat = await startWithHooks({
      PreToolUse: createHook('sleep 60 & echo $! > pid; wait', '', { timeout: 0.5 }),
    });
    await chat.runTurn('Go.', createWriteReply('written', ''), DONE);
    expect([chat.exists('written'), chat.getMessages()]).toEqual([
      true,
      expect.stringContaining('timed out after 0.5 s'),
    ]);
    await vi.waitFor(() => expect(() => process.kill(Number(chat.read('pid')), 0)).toThrow(), 5000);
  });

  test('Stop cancels a hook, and keeps the result of the finished call', async () => {
    const chat = await startWithHooks({ PostToolUse: createHook('touch started; sleep 60') });
    const turn = chat.runTurn('Go.', createWriteReply('written', ''), DONE);
    await vi.waitUntil(() => chat.exists('started'), 10_000);
    chat.agent.stop();
    await turn;
    expect(chat.listResults()[0].isError).toBeFalsy();
    expect(chat.agent.log.getEventsByType('turn_end')).toMatchObject([{ ending: 'cancelled' }]);
  });

  test('large feedback is redacted, spilled and readable by its handle', async () => {
    const key = 'test-anthropic-key-0123456789';
    const chat = await startWithHooks(
      { PostToolUse: createHook('cat key >&2; env >&2; seq 50000 >&2; exit 2', 'Write') },
      { files: { key } },
    );
    await chat.runTurn('Go.', createWriteReply('a', ''), DONE);
    const note = chat.agent.log.getEventsByType('note').at(-1);
    expect(note.text).toContain(`handle m${note.id}`);
    expect(note.text.length).toBeLessThan(20_000);
    await chat.runTurn(
      'Read.',
      createCallReply('read_tool_result', { handle: `m${note.id}`, pattern: '^25000$|key' }),
      DONE,
    );
    expect(chat.listResults().at(-1).text).toMatch(/provider key removed[^]*25000/);
    expect(chat.getLastRequestText()).not.toContain(key);
  });

  test('updatedToolOutput replaces the result', async () => {
    const chat = await startWithHooks({
      PostToolUse: createHook(printSpecific({ updatedToolOutput: { stdout: 'REPLACED' } })),
    });
    await chat.runTurn('Go.', createShellReply('echo $((40+2))'), DONE);
    expect(chat.listResults()[0].text).toBe('REPLACED');
  });

  test('undo covers what hooks change', async () => {
    const hooks = {
      UserPromptSubmit: createHook('touch prompt'),
      PostToolUse: createHook('echo formatted > a; echo new > b'),
      Stop: createHook('touch stop'),
    };
    const chat = await startWithHooks(hooks, { files: { b: 'old' } });
    await chat.runTurn('Go.', createWriteReply('a', 'raw'), DONE);
    await chat.run('/undo');
    expect([['a', 'stop', 'prompt'].filter(chat.exists), chat.read('b')]).toEqual([[], 'old']);
  });
});

describe('lifecycle hooks', () => {
  test('each event fires with its fields, and start context is sent once and survives a summary', async () => {
    const hooks = Object.fromEntries(
      ['SessionEnd', 'SubagentStop', 'PreCompact'].map((event) => [event, createHook(RECORD)]),
    );
    const chat = await startWithHooks(
      { ...hooks, SessionStart: createHook(`${RECORD}; echo START_$((1+1))`) },
      { settings: { keepRecentTokens: 1000 } },
    );
    await chat.runTurn('Go.', createCallReply('delegate', { task: 'Look.' }), { text: 'Report.' }, DONE);
    await buildHistory(chat);
    scriptReplies(chat.fake, []);
    await chat.agent.compact('tests');
    await chat.runTurn('Again.');
    expect(countOccurrences(chat.getLastRequestText(), 'START_2')).toBe(1);
    await chat.agent.close();
    const resumedAgent = chat.restart();
    resumedAgent.approvals.overrideModeForRun('allowAll');
    await resumedAgent.send({ text: 'Resume.' });
    expect(chat.readInputs()).toMatchObject([
      { hook_event_name: 'SessionStart', source: 'startup' },
      { hook_event_name: 'SubagentStop', agent_type: 'general-purpose', last_assistant_message: 'Report.' },
      { hook_event_name: 'PreCompact', trigger: 'manual', custom_instructions: 'tests' },
      { source: 'compact' },
      { hook_event_name: 'SessionEnd', reason: 'other' },
      { source: 'resume' },
    ]);
  });

  test('a blocked prompt is neither saved nor sent, and returns to the message box', async () => {
    const chat = await startWithHooks({
      UserPromptSubmit: createHook('if grep -q password; then echo REASON >&2; exit 2; fi; echo CONTEXT_$((1+1))'),
    });
    expect(await chat.agent.send({ text: 'My password' })).toMatchObject({
      ending: 'error',
      message: expect.stringMatching(/prompt: REASON/),
    });
    expect(chat.live).toContainEqual({ type: 'returned', prompts: [{ text: 'My password' }] });
    const turn = chat.runTurn('Go.', createShellReply('sleep 0.3'), DONE);
    await vi.waitUntil(() => chat.fake.requests.length, 10_000);
    await Promise.all([turn, chat.agent.send({ text: 'Queued password' })]);
    expect(chat.agent.log.getEventsByType('user')).toMatchObject([{ text: 'Go.' }]);
    expect(chat.getLastRequestText()).toContain('CONTEXT_2');
  });

  test('a Stop hook continues the turn at most eight times', async () => {
    const chat = await startWithHooks({ Stop: createHook(`${RECORD}; echo Tests fail >&2; exit 2`) });
    scriptReplies(chat.fake, []);
    await chat.runTurn('Go.');
    expect(chat.readInputs().map((input) => input.stop_hook_active)).toEqual([false, ...Array(8).fill(true)]);
    expect(chat.getMessages()).toContain('after 8 continuations');
  });

  test('Notification fires while an approval is pending', async () => {
    const chat = await startAccepted(
      { Notification: createHook(`${RECORD}; touch done`, 'permission_prompt') },
      { interactive: true },
    );
    const turn = chat.runTurn('Go.', createWriteReply('a', ''), DONE);
    await vi.waitUntil(() => chat.exists('done'), 10_000);
    await chat.agent.approvals.answer((await chat.waitForApproval()).id, { allow: true });
    await turn;
    expect(chat.readInputs()).toMatchObject([{ notification_type: 'permission_prompt' }]);
  });
});

test('unsupported and invalid hooks are listed, and the others still load', async () => {
  const chat = await startWithHooks(
    {
      PermissionRequest: createHook('a'),
      Stop: [{ hooks: [{ type: 'http' }, { command: 'b' }, {}] }],
      PreToolUse: createHook('c', '('),
    },
    {
      files: {
        '.github/hooks/broken.json': '{"hooks": [',
        '.github/hooks/a.json': '\uFEFF// Comment\r\n{"hooks":{"Stop":[{"command":"d"},]}}',
      },
    },
  );
  const status = (await chat.getOutput('/status')).replace(/\s+/g, ' ');
  expect(status).toMatch(
    /1 hook \(not accepted\); ignored: a PermissionRequest hook.*"http".*command: .*Invalid regular expression/,
  );
  expect(status).toMatch(/a\.json loaded 1 hook/);
  expect(status).toMatch(/broken\.json unsupported .*not valid JSON/);
});
