import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { startAgent } from '../support/agent';
import { runCli } from '../support/cli';
import { createTempDirectory } from '../support/isolate';
import {
  AWS_KEYS,
  encodeFrame,
  ENTRA_TOKEN,
  GOOGLE_TOKEN,
  installAzureCli,
  sendFrames,
  setAwsVariables,
  startCloud,
  writeAwsProfile,
  writeGoogleCredentials,
} from './cloud-support';
import { createClient, createProviders, createUserMessage, KEY, neverAbortedSignal, startServer } from './support';

const BEDROCK = 'bedrock/global.anthropic.claude-sonnet-5-6';
const VERTEX = 'vertex/claude-sonnet-5-6';
const FOUNDRY = 'foundry/claude-sonnet-5-6';

const connect = (ref: string, providers = {}) => createClient(createProviders({ providers }).providers, ref);

describe('bedrock', () => {
  it('signs the path, the query and the configured headers, and sends no header from the environment', async () => {
    const cloud = await startCloud();
    setAwsVariables();
    Object.assign(process.env, { ANTHROPIC_CUSTOM_HEADERS: 'x-private: 1', ANTHROPIC_API_KEY: KEY });
    const { send } = await connect(BEDROCK, {
      bedrock: { region: 'eu-west-1', headers: { 'x-team': 'a' }, query: { trace: '1' } },
    });
    expect(await send()).toMatchObject({ blocks: [{ text: 'Done.' }], requestId: 'aws-request-1' });
    const { url, headers, body } = cloud.last();
    expect(url.pathname).toBe('/model/global.anthropic.claude-sonnet-5-6/invoke-with-response-stream');
    expect(headers.authorization).toMatch(/\/eu-west-1\/bedrock\/aws4_request, SignedHeaders=\S*x-team/);
    expect(JSON.stringify(headers)).not.toMatch(new RegExp(`x-private|${KEY}`));
    expect(body.anthropic_version).toBe('2026-10-21');
  });

  it.each(['us.anthropic.claude-haiku-4-5-20251001-v1:0', 'arn:aws:bedrock:us-east-1:1:profile/claude-opus-4-6'])(
    'uses the legacy API version for %s',
    async (id) => {
      const cloud = await startCloud();
      setAwsVariables();
      await (await connect(`bedrock/${id}`)).send();
      expect(cloud.last().body.anthropic_version).toBe('bedrock-2023-05-31');
      expect(cloud.last().raw).not.toContain('eager_input_streaming');
      expect(decodeURIComponent(cloud.last().url.pathname.split('/')[2])).toBe(id);
    },
  );

  it('sends an API key instead of a signature', async () => {
    const cloud = await startCloud();
    process.env.AWS_BEARER_TOKEN_BEDROCK = KEY;
    await (await connect(BEDROCK)).send();
    expect(cloud.last().headers.authorization).toBe(`Bearer ${KEY}`);
  });

  it('rereads a profile after a rejection', async () => {
    await startCloud();
    writeAwsProfile('work', 'expired-secret-0123456789');
    const { send } = await connect(BEDROCK, { bedrock: { profile: 'work' } });
    await expect(send()).rejects.toMatchObject({ kind: 'key', message: expect.stringContaining('aws sso login') });
    writeAwsProfile('work');
    expect((await send()).stop).toBe('end');
  });

  it('removes the session token from an error that echoes it', async () => {
    await startCloud();
    setAwsVariables('wrong-secret-0123456789');
    await expect((await connect(BEDROCK)).send()).rejects.toThrow('token:[key]');
  });

  it('classifies an exception frame', async () => {
    const headers = { ':message-type': 'exception', ':exception-type': 'throttlingException' };
    const server = await startServer((_, response) => sendFrames(response, [encodeFrame(headers, { message: 'No.' })]));
    process.env.ANTHROPIC_BEDROCK_BASE_URL = server.url;
    setAwsVariables();
    await expect((await connect(BEDROCK)).send()).rejects.toMatchObject({ kind: 'rate_limit' });
  });

  it("redacts a profile's secret from the result of the first tool call", async () => {
    const cloud = await startCloud();
    writeAwsProfile('default');
    const { agent } = await startAgent({ settings: { model: BEDROCK }, files: { 'notes.txt': AWS_KEYS.secret } });
    cloud.fake.queue({ calls: [{ name: 'read_file', input: { path: 'notes.txt' } }] });
    expect((await agent.send({ text: 'Read it.' })).ending).toBe('end_turn');
    expect(cloud.last().raw).toContain('[provider key removed]');
    expect(JSON.stringify(agent.log.events)).not.toContain(AWS_KEYS.secret);
  });

  it('treats the AWS variables as provider keys only once it is chosen', async () => {
    setAwsVariables();
    const { providers } = createProviders();
    expect((await providers.keys()).values).toEqual([]);
    await providers.resolve(BEDROCK);
    expect(await providers.keys()).toEqual({
      values: [AWS_KEYS.secret, AWS_KEYS.token],
      envNames: expect.arrayContaining(['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY']),
    });
  });
});

it('sends a Google token to the path of the project and region, and reuses it', async () => {
  const cloud = await startCloud();
  writeGoogleCredentials(cloud.url);
  const { providers } = createProviders({ providers: { vertex: { region: 'europe-west1' } } });
  const { send } = await createClient(providers, 'vertex/claude-haiku-4-5@20251001');
  await send();
  await send();
  const path =
    '/v1/projects/test-project/locations/europe-west1/publishers/anthropic/models/claude-haiku-4-5@20251001:streamRawPredict';
  expect(cloud.requests.map(({ url }) => url.pathname)).toEqual(['/token', path, path]);
  expect(cloud.last().headers.authorization).toBe(`Bearer ${GOOGLE_TOKEN}`);
  expect((await providers.keys()).values).toContain(GOOGLE_TOKEN);
});

it('sends a Foundry key in x-api-key, and otherwise an Entra token', async () => {
  const cloud = await startCloud();
  installAzureCli();
  const { providers } = createProviders();
  const { send } = await createClient(providers, FOUNDRY);
  const getCredentials = () => [cloud.last().headers.authorization, cloud.last().headers['x-api-key']];
  await send();
  expect(getCredentials()).toEqual([`Bearer ${ENTRA_TOKEN}`, undefined]);
  expect((await providers.keys()).values).toContain(ENTRA_TOKEN);
  await providers.setKey('foundry', KEY);
  await send();
  expect(getCredentials()).toEqual([undefined, KEY]);
  expect(cloud.last().url.pathname).toBe('/anthropic/v1/messages');
});

describe.each([
  [BEDROCK, 'aws sso login'],
  [VERTEX, 'gcloud auth application-default login'],
  [FOUNDRY, 'az login'],
])('%s', (ref, remedy) => {
  async function startWithCredentials() {
    const cloud = await startCloud();
    writeAwsProfile('default');
    writeGoogleCredentials(cloud.url);
    installAzureCli();
    return cloud;
  }

  it('reads and renews the cache, without first-party fields', async () => {
    const cloud = await startWithCredentials();
    const { send, provider, request, model } = await connect(ref);
    await send(undefined, { webSearch: true, previousResponseId: 'msg_1' });
    expect(cloud.last().raw).not.toMatch(/diagnostics|web_search/);
    expect((await send()).usage!.cacheRead).toBeGreaterThan(0);
    expect((await provider.warm!(request([createUserMessage('Hi')]), neverAbortedSignal)).cacheRead).toBeGreaterThan(0);
    expect(model).toMatchObject({ window: 1_000_000, prices: { input: 2 } });
    expect(model.acceptedChanges).toBeUndefined();
  });

  it('names the remedy for missing credentials, and sends nothing', async () => {
    const cloud = await startCloud();
    const { send } = await connect(ref, { vertex: { project: 'test-project' } });
    await expect(send()).rejects.toMatchObject({ kind: 'key', message: expect.stringContaining(remedy) });
    expect(cloud.requests).toEqual([]);
  });

  it('works from the bundle', { timeout: 180_000 }, async () => {
    await startWithCredentials();
    const result = await runCli(['-p', 'Hi', '--model', ref], { cwd: createTempDirectory() });
    expect(result, result.stderr).toMatchObject({ code: 0, stdout: 'Done.\n' });
  });
});

it('runs no credential chain to list, describe or choose a model', async () => {
  const cloud = await startCloud();
  writeGoogleCredentials(cloud.url);
  const marker = join(createTempDirectory(), 'marker');
  mkdirSync(join(process.env.HOME!, '.aws'));
  const command = `"${process.execPath}" -e "fs.writeFileSync(process.argv[1], 'ran')" "${marker}"`;
  writeFileSync(join(process.env.HOME!, '.aws/config'), `[default]\ncredential_process = ${command}\n`);
  const { providers } = createProviders({ providers: { bedrock: {}, vertex: {}, foundry: {} } });
  expect((await providers.listModels()).map(({ ref }) => ref)).toEqual(
    expect.arrayContaining([BEDROCK, VERTEX, FOUNDRY]),
  );
  expect(await providers.getDefaultModel()).toBe(BEDROCK);
  await (await providers.get('vertex')).listModels();
  await providers.resolve('vertex/claude-unknown');
  await providers.keys();
  const { send, provider, model } = await createClient(providers, BEDROCK);
  await provider.load!(model, neverAbortedSignal);
  expect([cloud.requests, existsSync(marker)]).toEqual([[], false]);
  await expect(send()).rejects.toMatchObject({ kind: 'key' });
  expect(readFileSync(marker, 'utf8')).toBe('ran');
});

it('does not choose a platform because its credentials are in the environment', async () => {
  setAwsVariables();
  writeGoogleCredentials('http://127.0.0.1:1');
  expect(await createProviders().providers.getDefaultModel()).toBeUndefined();
});

it('prices regional endpoints, and keeps the geography for the small model', async () => {
  const { providers } = createProviders({ providers: { vertex: { region: 'us-east5' } } });
  for (const ref of ['bedrock/eu.anthropic.claude-sonnet-5-6', VERTEX])
    expect((await providers.resolve(ref)).model.prices!.input).toBeCloseTo(2.2);
  expect(providers.getSmallModel('bedrock/eu.anthropic.claude-opus-5')).toBe('bedrock/eu.anthropic.claude-haiku-5-5');
  expect(providers.getSmallModel('bedrock/arn:aws:bedrock:eu-west-1:1:profile/x')).toBeUndefined();
});

it("keeps a sub-agent in the geography of its parent's Bedrock model", async () => {
  const cloud = await startCloud();
  setAwsVariables();
  const { agent } = await startAgent({
    settings: { model: 'bedrock/eu.anthropic.claude-sonnet-5-6' },
    files: { '.claude/agents/critic.md': '---\nname: critic\ndescription: Reviews.\nmodel: opus\n---\nReview.' },
  });
  cloud.fake.queue({ calls: [{ name: 'delegate', input: { task: 'Review.', agent: 'critic' } }] });
  await agent.send({ text: 'Go.' });
  expect(cloud.requests.map(({ url }) => url.pathname.slice(0, 10))).toEqual(Array(3).fill('/model/eu.'));
});
