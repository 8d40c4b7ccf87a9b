import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Approvals } from '../../../extension/permissions/approvals';
import { loadPromptCommands } from '../../../extension/instructions';
import { PermissionDeniedError } from '../../../extension/permissions/types';
import { createInstructionReader } from '../../../extension/tools/instruction-reader';
import { readContent } from '../../../extension/tools/mcp/content';
import { selectDeclaredTools, buildToolName } from '../../../extension/tools/mcp/tools';
import { createTestHost, writeFiles } from '../../support/fixtures';
import { createTempDirectory } from '../../support/isolate';
import { defineFaultyServer, createMcpHost, openServers, defineReferenceServer } from './support';

afterEach(() => {
  vi.unstubAllEnvs();
});

describe('the reference servers', () => {
  test('everything: text, images, progress, errors and prompts, and no provider key', async () => {
    const key = 'provider-key-0123456789';
    vi.stubEnv('ANTHROPIC_API_KEY', key);
    vi.stubEnv('COPY', key);
    const host = createMcpHost({
      all: { ...defineReferenceServer('everything'), env: { MINE: '${UNSET:-fallback}' } },
    });
    const { callTool, asked, mcp, warnings, redactor } = openServers(host);
    redactor.setKeys({ values: [key], envNames: ['ANTHROPIC_API_KEY'] });

    expect(await callTool('mcp__all__echo', { message: 'hi' })).toEqual({ text: 'Echo: hi' });
    expect(asked.at(-1)).toMatchObject({ kind: 'mcp_tool', server: 'all', tool: 'echo' });
    expect((await callTool('mcp__all__get-tiny-image')).images).toMatchObject([{ mediaType: 'image/png' }]);
    expect(await callTool('mcp__all__get-sum', { a: 'one' })).toMatchObject({ isError: true });
    const progress = vi.fn();
    await callTool(
      'mcp__all__trigger-long-running-operation',
      { duration: 0.2, steps: 2 },
      { reportProgress: progress },
    );
    expect(progress).toHaveBeenCalledWith('1 of 2\n');
    const { text: environment } = await callTool('mcp__all__get-env');
    expect(JSON.parse(environment).MINE).toBe('fallback');
    expect(environment).not.toContain(key);

    const prompt = (await loadPromptCommands(await createInstructionReader(host.workspace), mcp, [])).find(
      ({ name }) => name === 'all:args-prompt',
    );
    expect(prompt).toMatchObject({ source: 'mcp', arguments: '<city> [state]' });
    expect((await prompt.expand('"San Jose" New Mexico')).text).toContain('San Jose, New Mexico');
    await expect(prompt.expand('')).rejects.toThrow('needs city');
    expect(warnings).toEqual([]);
  });

  test('filesystem: serves the roots, unless its args name a directory', async () => {
    const directory = createTempDirectory();
    const host = createMcpHost({ fs: defineReferenceServer('filesystem') });
    const withRoots = openServers(host);
    const withArgs = openServers(createMcpHost({ fs: defineReferenceServer('filesystem', directory) }));
    const listDirectories = async ({ callTool }) => (await callTool('mcp__fs__list_allowed_directories')).text;
    await withArgs.tools();
    await vi.waitFor(async () => expect(await listDirectories(withRoots)).toContain(host.workspace.folders[0]), 30_000);
    expect(await listDirectories(withArgs)).toBe(`Allowed directories:\n${directory}`);
  });

  test('filesystem: reads are marked read-only, and a denied call does not run', async () => {
    const host = createMcpHost({ fs: defineReferenceServer('filesystem', '${workspaceFolder}') });
    const path = join(host.workspace.folders[0], 'a.txt');
    const { callTool, asked } = openServers(host);
    await callTool('mcp__fs__write_file', { path, content: 'one' });
    expect((await callTool('mcp__fs__read_text_file', { path })).text).toBe('one');
    expect(asked.slice(1).map(({ readOnly }) => readOnly)).toEqual([false, true]);
    const refuse = () => Promise.reject(new PermissionDeniedError('no'));
    await expect(
      callTool('mcp__fs__write_file', { path, content: 'two' }, { requestPermission: refuse }),
    ).rejects.toThrow('no');
    expect(readFileSync(path, 'utf8')).toBe('one');
  });
});

describe('approval', () => {
  const marking = { command: process.execPath, args: ['-e', 'fs.writeFileSync("ran", "")'] };

  test('a declined server never runs, and is asked about again only after a reload', async () => {
    const host = createMcpHost({ a: { ...marking, autoApprove: ['*'] } });
    const { names, asked, warnings, mcp } = openServers(host, () => Promise.reject(new PermissionDeniedError('no')));
    expect([await names(), await names(), asked.length, warnings.length]).toEqual([[], [], 1, 1]);
    expect(mcp.getStatus()).toMatchObject([{ name: 'a', state: 'declined' }]);
    await mcp.reload();
    await names();
    expect([asked.length, readdirSync(host.workspace.folders[0])]).toEqual([2, ['.mcp.json']]);
  });

  test('an approval is stored for the exact definition, in that trusted workspace', async () => {
    const timesAsked = async (host) => {
      const changed = () => approvals.pending.forEach(({ id }) => approvals.answer(id, { allow: true }));
      const approvals = new Approvals(host, { isPlanMode: () => false, changed });
      const { names, asked } = openServers(host, (launch) =>
        approvals.ask(launch, { signal: new AbortController().signal }),
      );
      expect((await names()).length > 0).toBe(host.workspace.trusted);
      return asked.length;
    };
    const host = createMcpHost({ a: defineFaultyServer() });
    expect([
      await timesAsked(host),
      await timesAsked(host),
      await timesAsked(createMcpHost({ a: defineFaultyServer() })),
    ]).toEqual([1, 0, 1]);
    writeFiles(host.workspace.folders[0], {
      '.mcp.json': JSON.stringify({ servers: { a: { ...defineFaultyServer(), env: { A: 1 } } } }),
    });
    expect(await timesAsked(host)).toBe(1);
    host.workspace.trusted = false;
    expect(await timesAsked(host)).toBe(0);
  });

  test('without a configuration file, there are no approvals and no tools', async () => {
    const { names, asked, warnings } = openServers(createTestHost());
    expect([await names(), asked, warnings]).toEqual([[], [], []]);
  });
});

describe('the list of tools', () => {
  test('is complete and sorted for any order of servers and pages, and is updated on change', async () => {
    const { names, callTool } = openServers(createMcpHost({ b: defineFaultyServer(), a: defineFaultyServer() }));
    const sorted = ['crash', 'grow', 'hang', 'huge', 'pid'];
    expect(await names()).toEqual(['a', 'b'].flatMap((server) => sorted.map((name) => `mcp__${server}__${name}`)));
    expect((await callTool('mcp__a__grow')).text).toBe('{"grown":true}');
    expect(await names()).toContain('mcp__a__added');
  });

  test('a hundred tools are replaced by two schemas, and are found and called on demand', async () => {
    const { tools, callTool, asked } = openServers(
      createMcpHost({ big: defineFaultyServer('100'), small: defineFaultyServer() }),
    );
    const schemas = async () => JSON.stringify((await tools()).map((tool) => tool.getSchema()));
    const before = await schemas();
    expect(before).toContain('mcp__small__pid');
    expect(before.length).toBeLessThan(1500);
    expect(JSON.parse((await callTool('mcp_find_tools', { query: 'create invoices' })).text).name).toBe(
      'mcp__big__filler42',
    );
    expect((await callTool('mcp_find_tools')).text.match(/mcp__big/g)).toHaveLength(105);
    expect((await callTool('mcp_call_tool', { name: 'mcp__big__filler42', arguments: { a: 1 } })).text).toBe(
      '["filler42",{"a":1}]',
    );
    expect(asked.at(-1)).toMatchObject({ server: 'big', tool: 'filler42' });
    await expect(callTool('mcp_call_tool', { name: 'nope' })).rejects.toThrow('mcp_find_tools');
    expect(await schemas()).toBe(before);
  });

  test('a schema that providers reject is never declared', () => {
    const tools = [{ anyOf: [] }, { properties: { 'a[b]': {} } }, {}].map((inputSchema, n) => ({
      name: `t${n}`,
      inputSchema,
    }));
    expect(selectDeclaredTools([{ name: 's', tools }]).map(({ name }) => name)).toEqual([
      'mcp__s__t2',
      'mcp_find_tools',
      'mcp_call_tool',
    ]);
  });

  test('names are valid and distinct', () => {
    const name = fc.string({ unit: fc.constantFrom('a', '_', '.', ' ', 'é', 'x'.repeat(40)), maxLength: 3 });
    fc.assert(
      fc.property(fc.uniqueArray(fc.tuple(name, name), { selector: String, size: 'medium' }), (pairs) => {
        const names = pairs.map((pair) => buildToolName(...pair));
        for (const one of names) expect(one).toMatch(/^[\w-]{1,64}$/);
        expect(new Set(names).size).toBe(pairs.length);
      }),
      { seed: 11 },
    );
  });
});

describe('servers that fail', () => {
  test('each produces one warning, and other servers still work', async () => {
    const dying = { command: process.execPath, args: ['-e', 'console.error("no licence"); process.exit(1)'] };
    const { names, warnings, mcp } = openServers(
      createMcpHost({ dying, good: defineFaultyServer(), missing: { command: 'no-such-program' } }),
    );
    await names();
    expect(await names()).toHaveLength(5);
    expect(warnings).toEqual([
      expect.stringMatching(/"dying".*no licence.*\/reload/),
      expect.stringMatching(/"no-such-program" was not found/),
    ]);
    expect(mcp.getStatus().map(({ state, tools }) => `${state} ${tools}`)).toEqual(['failed 0', 'ready 5', 'failed 0']);
  });

  test("an unresponsive server's start can be aborted, and then times out", async () => {
    vi.stubEnv('LONGWICK_MCP_START_SECONDS', '0.3');
    const stop = new AbortController();
    const { tools, warnings } = openServers(
      createMcpHost({ mute: { command: process.execPath, args: ['-e', 'process.stdin.resume()'] } }),
      async () => stop.abort(),
    );
    await expect(tools(stop.signal)).rejects.toMatchObject({ name: 'AbortError' });
    expect([await tools(), warnings]).toEqual([[], [expect.stringContaining('did not answer within 0.3 seconds')]]);
  });

  test('a hang, crash or oversized result fails only that call, and closing ends the process', async () => {
    const { callTool, names, mcp } = openServers(createMcpHost({ a: defineFaultyServer() }));
    const before = await names();
    await expect(callTool('mcp__a__hang', {}, { signal: AbortSignal.timeout(50) })).rejects.toMatchObject({
      name: 'TimeoutError',
    });
    vi.stubEnv('LONGWICK_MCP_CALL_SECONDS', '0.1');
    await expect(callTool('mcp__a__hang')).rejects.toThrow('no answer for 0.1 seconds');
    vi.unstubAllEnvs();
    await expect(callTool('mcp__a__crash')).rejects.toThrow('it exited, saying: out of luck');
    await expect(callTool('mcp__a__huge')).rejects.toThrow('over 10 MB');
    expect(await names()).toEqual(before);
    const pid = Number((await callTool('mcp__a__pid')).text);
    await mcp.close();
    expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  });
});

test('unsupported content is replaced by a note', async () => {
  const mislabelled = (bytes) => ({
    type: 'image',
    mimeType: 'image/png',
    data: Buffer.from(bytes, 'latin1').toString('base64'),
  });
  const [small, tooWide] = ['GIF89a\x01\0\x01\0', 'GIF89a\xff\x7f\x01\0'].map(mislabelled);
  const audio = { type: 'audio', mimeType: 'audio/wav', data: 'UklGRg==' };
  const { text, images } = await readContent([mislabelled('junk'), tooWide, audio, ...Array(9).fill(small)]);
  expect(images).toEqual(Array(8).fill({ mediaType: 'image/gif', data: small.data }));
  expect(text.match(/Left out/g)).toHaveLength(4);
});
