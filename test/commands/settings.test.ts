import { describe, expect, test, vi } from 'vitest';
import { startChat, createWriteReply } from './support';

describe('/autocompact', () => {
  test.each([
    ['200k', 200_000],
    ['200K', 200_000],
    ['200000', 200_000],
    ['1.5M', 1_500_000],
    ['50k', 50_000],
    ['AUTO', 0],
  ])('%s saves the cap %d', async (argument, cap) => {
    const { run, host } = await startChat({ settings: { autoCompactWindow: 99_000 } });
    await run(`/autocompact ${argument}`);
    expect(host.settings.get().autoCompactWindow).toBe(cap);
  });

  test.each(['49999', '0', '-200k', '200kb', 'soon', 'on 200k', `${'9'.repeat(400)}m`])(
    'refuses %s',
    async (argument) => {
      const { run, host } = await startChat();
      await expect(run(`/autocompact ${argument}`)).rejects.toThrow(/Usage: \/autocompact/);
      expect(host.settings.get().autoCompactWindow).toBe(0);
    },
  );

  test('shows the state, and switching keeps the cap', async () => {
    const { getOutput, agent } = await startChat();
    expect(await getOutput('/autocompact 200k')).toMatch(/is on.*Cap +200k.*Compacts at +160k/s);
    expect((await agent.getContextStatus()).contextUsage.limit).toBe(200_000);
    await getOutput('/autocompact Off');
    expect(await getOutput('/autocompact')).toMatch(/is off.*Cap +200k.*never/s);
  });
});

describe('/config', () => {
  test('sets, shows and restores a value', async () => {
    const { getOutput, host } = await startChat();
    await getOutput('/config set allowCommands ["npm test", "git status"]');
    expect(host.settings.get().allowCommands).toEqual(['npm test', 'git status']);
    expect(await getOutput('/config get allowCommands')).toContain('["npm test","git status"]');
    await getOutput('/config unset allowCommands');
    expect(host.settings.get().allowCommands).toEqual([]);
  });

  test('prints no header value, and refuses to save the "(hidden)" placeholder', async () => {
    const { getOutput, run } = await startChat();
    const saved = await getOutput('/config set openTelemetry.headers {"Authorization": "s3cret"}');
    expect(saved + (await getOutput('/config'))).not.toContain('s3cret');
    await expect(run('/config set openTelemetry.headers {"Authorization": "(hidden)"}')).rejects.toThrow(/real value/);
  });

  test('completes verbs, keys and values', async () => {
    const { complete } = await startChat();
    expect(await complete('/config un')).toEqual(['/config unset ']);
    expect(await complete('/config set folde')).toEqual(['/config set foldEarly ']);
    expect(await complete('/config set toolOutput.mode tr')).toEqual(['/config set toolOutput.mode truncate']);
  });
});

describe('/model', () => {
  test('switches the model and the effort, together or apart', async () => {
    const { run, runTurn, fake } = await startChat();
    const sent = async (line) => {
      await run(line);
      await runTurn('hi');
      const { body } = fake.requests.at(-1);
      // A change of effort alone is sent as a system message, which keeps the cache.
      return [body.model, [body, ...body.messages].findLast((part) => part.output_config)?.output_config.effort];
    };
    expect(await sent('/model anthropic/claude-opus-5-5 low')).toEqual(['claude-opus-5-5', 'low']);
    expect(await sent('/model MAX')).toEqual(['claude-opus-5-5', 'max']);
    expect(await sent('/model anthropic/claude-sonnet-5-5')).toEqual(['claude-sonnet-5-5', 'max']);
    expect(await sent('/model default')).toEqual(['claude-sonnet-5-5', undefined]);
  });

  test('a bad choice changes nothing', async () => {
    const { run, agent } = await startChat();
    await expect(run('/model nobody/x')).rejects.toThrow(/nobody/);
    await expect(run('/model anthropic/claude-opus-5-5 extreme')).rejects.toThrow(/Choose low/);
    expect(agent.log.events).toEqual([]);
  });

  test('lists and completes', async () => {
    const { getOutput, complete } = await startChat();
    expect(await getOutput('/model')).toMatch(/^\* anthropic\/claude-sonnet-5-6 /m);
    expect(await complete('/model opus-5-5')).toEqual(['/model anthropic/claude-opus-5-5']);
    expect(await complete('/model anthropic/claude-opus-5-5 lo')).toEqual(['/model anthropic/claude-opus-5-5 low']);
  });
});

test('/login out forgets the sign-in, and /login names no other provider', async () => {
  const { run, host } = await startChat();
  const set = vi.spyOn(host.secrets, 'set');
  await run('/login out');
  expect(set).toHaveBeenCalledWith(expect.stringContaining('chatgpt'), undefined);
  await expect(run('/login anthropic')).rejects.toThrow(/take a key/);
});

test('/approvals and /plan decide whether an edit is made', async () => {
  const { run, runTurn, agent, host } = await startChat({ interactive: false, settings: { approvals: 'ask' } });
  const edits = async (line) => {
    await run(line);
    await runTurn('write', createWriteReply('a.txt', 'a'));
    return agent.log.events.filter(({ type }) => type === 'file_change').length;
  };
  expect(await edits('/approvals')).toBe(0);
  await run('/plan');
  expect(await edits('/approvals acceptedits')).toBe(0);
  expect(await edits('/plan off')).toBe(1);
  expect(host.settings.get().approvals).toBe('ask');
});
