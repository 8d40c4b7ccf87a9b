import { describe, expect, test, vi } from 'vitest';
import { Approvals } from '../../extension/permissions/approvals';
import { PermissionDeniedError } from '../../extension/permissions/types';
import { createTestHost } from '../support/fixtures';

const createEditPermission = (concern?) => ({ kind: 'edit', path: '/p/a.ts', before: 'a', after: 'b', concern });
const createHostPermission = (host) => ({ kind: 'host', host, url: `https://${host}/` });
const createMcpPermission = (tool, readOnly = false) => ({
  kind: 'mcp_tool',
  server: 's',
  tool,
  input: '{}',
  readOnly,
});
const mcpServer = { kind: 'mcp_server', server: 's', launch: 'node server.js' };
const secretRead = { kind: 'read', path: '/p/.env', concern: 'secret' };

function setUp(options = {}) {
  const host = createTestHost(options);
  const stop = new AbortController();
  let onChange = () => {};
  const state = { plan: false, isPlanMode: () => state.plan, changed: () => onChange() };
  const approvals = new Approvals(host, state);
  const command = (line) => ({ kind: 'command', command: line, cwd: host.workspace.folders[0], shell: 'posix' });

  /** Resolves once the permission is allowed, refused or waiting. */
  async function requestApproval(permission) {
    const shown = new Promise((resolve) => {
      onChange = () => approvals.pending.some((open) => open.permission === permission) && resolve('asks');
    });
    const done = approvals.ask(permission, { signal: stop.signal, callId: 'c1' });
    const settled = done.then(
      () => 'allowed',
      (error) => (error instanceof PermissionDeniedError ? `refused: ${error.message}` : 'failed'),
    );
    return { outcome: await Promise.race([shown, settled]), done, ...approvals.pending.at(-1) };
  }
  const outcome = async (permission) => (await requestApproval(permission)).outcome;
  return { host, state, stop, approvals, command, ask: requestApproval, outcome };
}

describe('modes', () => {
  test.each([
    ['ask', 'asks asks asks asks asks asks asks asks asks'],
    ['acceptEdits', 'allowed asks asks asks asks asks asks asks asks'],
    ['allowAll', 'allowed allowed allowed allowed allowed allowed allowed allowed asks'],
  ])('%s', async (approvals, expected) => {
    const { outcome, command } = setUp({ settings: { approvals } });
    const edits = [undefined, 'outside', 'secret', 'protected'].map(createEditPermission);
    const outcomes = [];
    for (const permission of [
      ...edits,
      secretRead,
      command('ls'),
      createHostPermission('a.test'),
      createMcpPermission('t', true),
      mcpServer,
    ])
      outcomes.push(await outcome(permission));
    expect(outcomes.join(' ')).toBe(expected);
  });

  test('a less strict mode approves only the pending requests that it covers', async () => {
    const { ask: requestApproval, approvals, command } = setUp();
    const change = await requestApproval(createEditPermission());
    const run = await requestApproval(command('make'));
    approvals.mode = 'acceptEdits';
    await change.done;
    expect(approvals.pending.map(({ id }) => id)).toEqual([run.id]);
  });

  test('a non-interactive run refuses what the mode does not allow', async () => {
    const { outcome, approvals, command } = setUp({ interactive: false, settings: { allowCommands: ['ls'] } });
    expect(await outcome(createEditPermission())).toMatch(/^refused: .*--yes/);
    expect(await outcome(command('ls -l'))).toBe('allowed');
    approvals.mode = 'allowAll';
    expect([await outcome(createEditPermission()), await outcome(mcpServer)]).toEqual(['allowed', 'allowed']);
  });

  test('an untrusted workspace runs nothing', async () => {
    const { outcome, host, command } = setUp({ settings: { approvals: 'allowAll', allowCommands: ['ls'] } });
    host.workspace.trusted = false;
    for (const permission of [command('ls'), createMcpPermission('t', true), mcpServer])
      expect(await outcome(permission)).toMatch(/^refused: .*not trusted/);
  });

  test("a workspace's files grant nothing", async () => {
    const files = {
      '.vscode/settings.json': '{ "longwick.approvals": "allowAll", "longwick.allowCommands": ["ls"] }',
      '.claude/settings.json': '{ "permissions": { "allow": ["Bash(ls)"] } }',
    };
    const { outcome, command } = setUp({ files });
    expect(await outcome(command('ls'))).toBe('asks');
  });
});

describe('plan mode', () => {
  test.each(['ask', 'acceptEdits', 'allowAll'])('changes nothing in %s', async (approvals) => {
    const { outcome, state, command } = setUp({ settings: { approvals, allowCommands: ['npm test'] } });
    state.plan = true;
    for (const permission of [createEditPermission(), createMcpPermission('write'), command('npm test')])
      expect(await outcome(permission)).toMatch(/^refused: .*plan mode/);
    for (const permission of [createMcpPermission('read', true), command('git log'), createHostPermission('a.test')])
      expect(await outcome(permission)).toBe(approvals === 'allowAll' ? 'allowed' : 'asks');
  });

  test('applies to a request that was already pending', async () => {
    const { ask: requestApproval, state, approvals } = setUp();
    const { id, done } = await requestApproval(createEditPermission());
    state.plan = true;
    await approvals.answer(id, { allow: true });
    await expect(done).rejects.toThrow('plan mode');
  });
});

describe('answers', () => {
  test("a refusal carries the user's reason", async () => {
    const { ask: requestApproval, approvals } = setUp();
    const { id, done, callId } = await requestApproval(createEditPermission());
    await approvals.answer(id, { allow: false, reason: ' use tabs ' });
    await expect(done).rejects.toMatchObject({ message: expect.stringContaining('refused'), reason: 'use tabs' });
    expect([callId, approvals.pending]).toEqual(['c1', []]);
  });

  test('Stop cancels a request, and a stale approval saves nothing', async () => {
    const { ask: requestApproval, approvals, stop, command, host } = setUp();
    const { id, done } = await requestApproval(command('npm test'));
    stop.abort();
    await expect(done).rejects.toBe(stop.signal.reason);
    await approvals.answer(id, { allow: true, always: true });
    expect([approvals.pending, host.settings.get().allowCommands]).toEqual([[], []]);
  });

  test('a command approval applies once; "always" saves its prefixes and approves matching requests', async () => {
    const { ask: requestApproval, approvals, command, host } = setUp({ settings: { allowCommands: ['ls'] } });
    await approvals.answer((await requestApproval(command('npm test'))).id, { allow: true });
    const first = await requestApproval(command('ls && npm test -- a | tail -5'));
    const second = await requestApproval(command('npm test -- b'));
    expect([first.always, second.outcome]).toEqual(['npm test, tail', 'asks']);
    await approvals.answer(first.id, { allow: true, always: true });
    await Promise.all([first.done, second.done]);
    expect(host.settings.get().allowCommands).toEqual(['ls', 'npm test', 'tail']);
  });

  test('a host approval lasts for the session; "always" saves it', async () => {
    const { ask: requestApproval, outcome, approvals, host } = setUp({ settings: { allowHosts: ['*.Docs.test'] } });
    await approvals.answer((await requestApproval(createHostPermission('a.test'))).id, { allow: true });
    await approvals.answer((await requestApproval(createHostPermission('b.test'))).id, { allow: true, always: true });
    expect(host.settings.get().allowHosts).toEqual(['*.Docs.test', 'b.test']);
    for (const name of ['a.test', 'b.test', 'api.docs.test'])
      expect(await outcome(createHostPermission(name))).toBe('allowed');
    for (const name of ['a.test:8080', 'x.a.test', 'notdocs.test'])
      expect(await outcome(createHostPermission(name))).toBe('asks');
  });

  test('"always" covers one MCP tool, or ordinary edits', async () => {
    const { ask: requestApproval, outcome, approvals } = setUp();
    for (const permission of [createMcpPermission('one'), createEditPermission()])
      await approvals.answer((await requestApproval(permission)).id, { allow: true, always: true });
    expect([await outcome(createMcpPermission('one')), await outcome(createEditPermission())]).toEqual([
      'allowed',
      'allowed',
    ]);
    expect(await outcome(createMcpPermission('two'))).toBe('asks');
    expect(await requestApproval(createEditPermission('protected'))).toMatchObject({
      outcome: 'asks',
      always: undefined,
    });
  });

  test('an approval that cannot be saved still applies once', async () => {
    const { ask: requestApproval, approvals, command, host } = setUp();
    vi.spyOn(host.settings, 'set').mockRejectedValue(new Error('read-only'));
    const { id, done } = await requestApproval(command('make'));
    await expect(approvals.answer(id, { allow: true, always: true })).rejects.toThrow('could not be saved: read-only');
    await done;
  });
});
