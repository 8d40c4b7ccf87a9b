import { generateKeyPairSync } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maskSecrets } from '../../extension/protocol/secrets';

// Tokens are built at run time, so that secret scanners do not flag this file.
const createTokenBody = (length) => 'a1B2c3D4e5'.repeat(20).slice(0, length);

test.each([
  `sk-ant-api03-${createTokenBody(80)}`,
  `sk-${createTokenBody(48)}`,
  `ghp_${createTokenBody(36)}`,
  `github_pat_${createTokenBody(60)}`,
  `xoxb-123-${createTokenBody(24)}`,
  `AKIA${createTokenBody(16).toUpperCase()}`,
  `AIza${createTokenBody(35)}`,
  `sk_live_${createTokenBody(24)}`,
  `eyJ${createTokenBody(20)}.eyJ${createTokenBody(40)}.${createTokenBody(43)}`,
])('masks the token %s', (token) => {
  expect(maskSecrets(`use "${token}", then`)).toBe('use "[hidden]", then');
});

test.each([
  ['postgres://app:hunter2@db:5432/x', 'postgres://app:[hidden]@db:5432/x'],
  ['DATABASE_URL=redis://:p%40ss@cache', 'DATABASE_URL=redis://:[hidden]@cache'],
  ['export DB_PASSWORD=hunter\nA=1', 'export DB_PASSWORD=[hidden]\nA=1'],
  ['API_KEY="abcdef" make', 'API_KEY="[hidden]" make'],
  [`STRIPE_KEY=${createTokenBody(20)}`, 'STRIPE_KEY=[hidden]'],
  [`aws_secret_access_key = ${createTokenBody(40)}`, 'aws_secret_access_key = [hidden]'],
  [`{"apiKey": "${createTokenBody(32)}"}`, '{"apiKey": "[hidden]"}'],
  ['DB_PASSWORD=123456 API_TOKEN=123456789012', 'DB_PASSWORD=[hidden] API_TOKEN=[hidden]'],
  ['  password: hunter22', '  password: [hidden]'],
  [`//registry.test/:_authToken=${createTokenBody(30)}`, '//registry.test/:_authToken=[hidden]'],
  [`https://a.test/?access_token=${createTokenBody(30)}&b=1`, 'https://a.test/?access_token=[hidden]&b=1'],
  [`-H 'Authorization: Bearer ${createTokenBody(30)}'`, "-H 'Authorization: Bearer [hidden]'"],
  ['TOKEN=abcdef;touch x', 'TOKEN=[hidden];touch x'],
])('masks the value in %j', (text, masked) => {
  expect(maskSecrets(text)).toBe(masked);
});

test('masks a private key, also in JSON or truncated', () => {
  const pem = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'pkcs8', format: 'pem' });
  for (const text of [pem, JSON.stringify({ pem }), pem.slice(0, 120)])
    expect(maskSecrets(text).replace(/-----[A-Z ]+-----|\[hidden\]|\\n|pem/g, '')).not.toMatch(/\w/);
});

test.each([
  'const token = await getToken();',
  'const apiKey = process.env.OPENAI_API_KEY;',
  'API_KEY=$OTHER_KEY',
  'TOKEN="$(cat token.txt)"',
  'API_KEY=your-key-here',
  'password: string;',
  'password = hashedPassword',
  'password: sha256(input),',
  'if (password === other1) return;',
  'MAX_TOKEN=4096 MAX_OUTPUT_TOKEN=999999 EOS_TOKEN=50256 BUDGET_TOKEN=200k COST_PER_TOKEN=0.00002',
  'MAX_PASS=1000 CSRF_TOKEN=disabled FETCH_CREDENTIALS=same-origin',
  'MAX_TOKENS=4096 SORT_KEY=created_at',
  '<Item key="row-1" token={token} />',
  "const TOKEN = 'identifier';",
  'class="task-list-item-with-a-long-name sk-fading-circle-container"',
  'http://localhost:3000/@scope/name',
  'commit 4ed4e5a9c1b2d3e4f5a6b7c8d9e0f1a2b3c4d5e6',
  'Use Bearer authentication.',
  'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) parse(pem);',
])('leaves %j unchanged', (text) => {
  expect(maskSecrets(text)).toBe(text);
});

test('masking preserves whitespace and shell syntax, and is idempotent', () => {
  const fragments = [
    'TOKEN=',
    'password: ',
    '"',
    createTokenBody(24),
    'ghp_',
    '://a:',
    '@',
    'Bearer ',
    ' ',
    '\n',
    ';',
    '$(',
    '|',
    '`',
  ];
  const extractSyntax = (text) => text.replace(/[^\s;$(|`"]/g, '');
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...fragments), { maxLength: 12 }), (parts) => {
      const masked = maskSecrets(parts.join(''));
      expect(extractSyntax(masked)).toBe(extractSyntax(parts.join('')));
      expect(maskSecrets(masked)).toBe(masked);
    }),
    { seed: 3, numRuns: 500 },
  );
});
