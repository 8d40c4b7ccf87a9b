import { expect, test } from 'vitest';
import { findKeyMismatch } from '../../extension/providers/key-issuer';

const findMismatch = (key, label, baseUrl, checkLabel) => findKeyMismatch(key, { label, baseUrl } as never, checkLabel);

test.each([
  ['sk-proj-example', 'Anthropic', 'https://api.anthropic.com', false],
  ['sk-ant-example', 'custom', 'https://api.openai.com/v1', false],
  ['AIzaExample', 'OpenRouter', 'https://openrouter.ai/api/v1', false],
  ['sk-0123456789', 'Anthropic', 'https://api.anthropic.com', true],
  ['sk-proj-example', 'Anthropic', 'http://127.0.0.1:4000', true],
])('%s is withheld from %s at %s', (...row) => {
  expect(findMismatch(...row)).toContain('not sent');
});

test.each([
  ['sk-ant-example', 'Anthropic', 'https://api.anthropic.com', true],
  ['sk-or-example', 'Anthropic', 'https://openrouter.ai/api', true],
  ['sk-0123456789', 'OpenAI', 'https://api.openai.com/v1', true],
  ['sk-0123456789', 'Anthropic', 'http://127.0.0.1:4000', true],
  ['sk-ant-example', 'gateway', 'https://gateway.test', true],
])('%s may be sent to %s at %s', (...row) => {
  expect(findMismatch(...row)).toBeUndefined();
});
