import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UsageError } from '../../extension/base/errors';
import { settingsSchema } from '../../extension/settings/schema';
import { parseAmount, parseValue, SETTING_KEYS, parseSettingKey, formatValue } from '../../extension/settings/values';

test.each([
  ['foldEarly', 'off', false],
  ['foldEarly', 'TRUE', true],
  ['compactAt', '150K', 150_000],
  ['compactAt', '1.1k', 1100],
  ['compactAt', '150,000', 150_000],
  ['maxTurnCost', '.5', 0.5],
  ['allowCommands', '["npm test"]', ['npm test']],
  ['openTelemetry.user', '007', '007'],
  ['openTelemetry.user', 'off', 'off'],
  ['model', '""', ''],
])('%s takes %s', (key, text, value) => {
  expect(parseValue(key, text)).toEqual(value);
});

test.each([
  ['foldEarly', 'maybe', /foldEarly: expected boolean/],
  ['maxTurnCost', '1,5', /maxTurnCost: expected number/],
  ['maxTurnCost', '0,500', /maxTurnCost: expected number/],
  ['maxTurnCost', '', /maxTurnCost: expected number/],
  ['maxTurnTokens', '-5', /maxTurnTokens: .*>=0/],
  ['toolOutput.mode', 'cut', /"spill"\|"truncate"\|"off"/],
  ['allowCommands', 'npm test', /a JSON list, such as/],
  ['providers', '{"own":{"baseUrl":"nowhere"}}', /providers\.own\.baseUrl/],
])('%s rejects %j and names the expected values', (key, text, message) => {
  expect(() => parseValue(key, text)).toThrow(message);
});

test.each([
  ['foldEraly', 'foldEarly'],
  ['longwick.foldEarly', 'foldEarly'],
  ['tool_output_mode', 'toolOutput.mode'],
])('the name %s gets the suggestion %s', (typed, meant) => {
  expect(() => parseSettingKey(typed)).toThrow(`Did you mean ${meant}?`);
});

test('any text gives a valid value or a usage error', () => {
  fc.assert(
    fc.property(fc.constantFrom(...SETTING_KEYS), fc.oneof(fc.string(), fc.json()), (key, text) => {
      let value;
      try {
        value = parseValue(key, text);
      } catch (error) {
        return error instanceof UsageError;
      }
      return settingsSchema.shape[key].safeParse(value).success;
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('every spelling of an amount gives the same number', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 99_000_000 }), (amount) =>
      [`${amount}`, amount.toLocaleString('en-US'), `${amount / 1000}k`, `${amount / 1e6}M`].every(
        (text) => parseAmount(text) === amount,
      ),
    ),
    { seed: 1 },
  );
});

test('each default round-trips through formatting and parsing', () => {
  const defaults = settingsSchema.parse({});
  for (const key of SETTING_KEYS) expect(parseValue(key, formatValue(key, defaults[key]))).toEqual(defaults[key]);
});

test('values that may contain a key are masked', () => {
  const own = {
    baseUrl: 'https://me:s3cret@gateway.test/v1?key=s3cret',
    headers: { A: 's3cret' },
    query: { k: 's3cret' },
  };
  const shown = [formatValue('providers', { own }), formatValue('openTelemetry.headers', { Authorization: 's3cret' })];
  expect(shown.join()).not.toContain('s3cret');
  expect(shown.join()).toMatch(/gateway\.test\/v1.*Authorization/);
});
