// Loopback fakes of the cloud platforms. Each translates its wire format to that of the fake Messages API.
import { createHash, createHmac } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { delimiter, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { onTestFinished } from 'vitest';
import { startFakeProvider } from '../fake-provider';
import { createTempDirectory } from '../support/isolate';
import { type RecordedRequest, sendJson, startServer } from './support';

export const AWS_KEYS = {
  id: 'AKIATESTTESTTESTTEST',
  secret: 'test/aws+secret/0123456789',
  token: 'test-aws-session-0123',
};
export const GOOGLE_TOKEN = 'test-google-token-0123456789';
export const ENTRA_TOKEN = 'test-entra-token-0123456789';

const hashHex = (text: string) => createHash('sha256').update(text).digest('hex');
const computeHmac = (key: string | Buffer, text: string) => createHmac('sha256', key).update(text).digest();

/** An implementation of Signature Version 4 that is independent of the SDK's. */
function hasValidSignature({ method, url, headers, raw }: RecordedRequest) {
  const [, scope, signedHeaders, signature] =
    /Credential=\w+\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(headers.authorization ?? '') ?? [];
  if (!scope) return false;
  const canonicalRequest = [
    method,
    url.pathname.split('/').map(encodeURIComponent).join('/'),
    url.searchParams.toString(),
    ...signedHeaders.split(';').map((name) => `${name}:${headers[name]}`),
    '',
    signedHeaders,
    hashHex(raw),
  ].join('\n');
  const signingKey = scope.split('/').reduce<string | Buffer>(computeHmac, `AWS4${AWS_KEYS.secret}`);
  const stringToSign = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, hashHex(canonicalRequest)].join('\n');
  return computeHmac(signingKey, stringToSign).toString('hex') === signature;
}

/** Encodes one message of `application/vnd.amazon.eventstream`. */
export function encodeFrame(headers: Record<string, string>, payload: object) {
  const encodeUint32 = (value: number) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  const appendChecksum = (bytes: Buffer) => Buffer.concat([bytes, encodeUint32(crc32(bytes))]);
  const headerBytes = Buffer.concat(
    Object.entries(headers).map(([name, value]) =>
      Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]),
    ),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const lengths = [16 + headerBytes.length + body.length, headerBytes.length].map(encodeUint32);
  return appendChecksum(Buffer.concat([appendChecksum(Buffer.concat(lengths)), headerBytes, body]));
}

export const sendFrames = (response: ServerResponse, frames: Buffer[]) =>
  response
    .writeHead(200, { 'content-type': 'application/vnd.amazon.eventstream', 'x-amzn-requestid': 'aws-request-1' })
    .end(Buffer.concat(frames));

/** Starts one server for all three platforms, and sets their base URL variables to it. */
export async function startCloud() {
  const fake = await startFakeProvider();
  onTestFinished(fake.close);
  const server = await startServer(async (request, response) => {
    const { url, headers } = request;
    if (url.pathname === '/token') return { access_token: GOOGLE_TOKEN, token_type: 'Bearer', expires_in: 3600 };
    const isBedrock = url.pathname.startsWith('/model/');
    if (isBedrock && !headers.authorization?.startsWith('Bearer ') && !hasValidSignature(request))
      return sendJson(response, 403, { message: `Signature mismatch. token:${headers['x-amz-security-token']}` });
    const { anthropic_version, anthropic_beta, ...body } = request.body;
    body.model ??= /claude-[a-z]+-\d(-\d\b)?/.exec(url.pathname)?.[0];
    body.stream ??= url.pathname.endsWith('-stream');
    const upstream = await fetch(`${fake.url}/v1/messages`, {
      method: 'POST',
      headers: { authorization: 'Bearer upstream', 'anthropic-version': '2026-10-21' },
      body: JSON.stringify(body),
    });
    const text = await upstream.text();
    if (!isBedrock || !upstream.ok || !body.stream)
      return response.writeHead(upstream.status, { 'content-type': upstream.headers.get('content-type')! }).end(text);
    const frames = text
      .match(/(?<=^data: ).*/gm)!
      .map((data) =>
        encodeFrame(
          { ':message-type': 'event', ':event-type': 'chunk' },
          { bytes: Buffer.from(data).toString('base64') },
        ),
      );
    return sendFrames(response, frames);
  });
  Object.assign(process.env, {
    ANTHROPIC_BEDROCK_BASE_URL: server.url,
    ANTHROPIC_VERTEX_BASE_URL: `${server.url}/v1`,
    ANTHROPIC_FOUNDRY_BASE_URL: `${server.url}/anthropic/`,
  });
  return { ...server, fake };
}

export function setAwsVariables(secret = AWS_KEYS.secret) {
  Object.assign(process.env, {
    AWS_ACCESS_KEY_ID: AWS_KEYS.id,
    AWS_SECRET_ACCESS_KEY: secret,
    AWS_SESSION_TOKEN: AWS_KEYS.token,
  });
}

export function writeAwsProfile(profile: string, secret = AWS_KEYS.secret) {
  const directory = join(process.env.HOME!, '.aws');
  mkdirSync(directory, { recursive: true });
  writeFileSync(
    join(directory, 'credentials'),
    `[${profile}]\naws_access_key_id=${AWS_KEYS.id}\naws_secret_access_key=${secret}\n`,
  );
}

/** Writes Application Default Credentials whose token exchange goes to `serverUrl`. */
export function writeGoogleCredentials(serverUrl: string) {
  const directory = createTempDirectory();
  const [subjectPath, path] = [join(directory, 'subject'), join(directory, 'credentials.json')];
  writeFileSync(subjectPath, 'test-subject-token');
  const credentials = {
    type: 'external_account',
    audience: 'test-audience',
    subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
    token_url: `${serverUrl}/token`,
    credential_source: { file: subjectPath },
  };
  writeFileSync(path, JSON.stringify(credentials));
  Object.assign(process.env, { GOOGLE_APPLICATION_CREDENTIALS: path, ANTHROPIC_VERTEX_PROJECT_ID: 'test-project' });
}

/** Puts a fake `az` on the PATH, and limits Azure's credential chain to it. */
export function installAzureCli() {
  const directory = createTempDirectory();
  const output = JSON.stringify({ accessToken: ENTRA_TOKEN, expires_on: Math.floor(Date.now() / 1000) + 3600 });
  writeFileSync(join(directory, 'az'), `#!/bin/sh\necho '${output}'\n`, { mode: 0o755 });
  const { PATH } = process.env;
  Object.assign(process.env, { PATH: directory + delimiter + PATH, AZURE_TOKEN_CREDENTIALS: 'AzureCliCredential' });
  onTestFinished(() => void (process.env.PATH = PATH));
}
