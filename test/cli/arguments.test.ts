import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseArguments } from '../../extension/cli/arguments';
import { UsageError } from '../../extension/base/errors';

test('every flag is read', () => {
  const args = '--model own/a/b --base-url http://127.0.0.1:9/v1 --resume ID --yes --no-save -o json -p hi'.split(' ');
  expect(parseArguments(args)).toEqual({
    action: 'prompt',
    prompt: 'hi',
    model: 'own/a/b',
    baseUrl: { provider: 'own', url: 'http://127.0.0.1:9/v1' },
    continueLatest: false,
    resume: 'ID',
    approvalMode: 'allowAll',
    approveAll: true,
    save: false,
    json: true,
  });
});

test.each(['- a list\n- of steps', '--yes is ignored, why?', '-', 'config'])('%j can be a prompt', (prompt) => {
  expect(parseArguments(['-p', prompt])).toMatchObject({ prompt, approveAll: false });
});

test.each([
  [[], /Give a prompt/],
  [['fix', 'it'], /goes in quotes after -p/],
  [['confg'], /Did you mean config\?/],
  [['-p'], /-p needs a value/],
  [['-p', ' '], /-p needs a value/],
  [['-p', '--yes'], /-p needs a value/],
  [['-p', 'a', '-p', 'b'], /given twice/],
  [['-p', 'a', '--contine'], /Did you mean --continue\?/],
  [['-p', 'a', '--yes=false'], /takes no value/],
  [['-p', 'a', '--approvals', 'all'], /takes ask, acceptEdits, auto, allowAll/],
  [['-p', 'a', '--approvals', 'auto', '--yes'], /either/],
  [['-p', 'a', '-o', 'xml'], /text, json or stream-json/],
  [['-p', 'a', '--continue', '--resume', 'x'], /either/],
  [['-p', 'a', '--model', 'sonnet'], /PROVIDER\/ID/],
  [['-p', 'a', '--base-url', 'http://127.0.0.1'], /needs --model/],
  [['-p', 'a', '--model', 'a/b', '--base-url', 'localhost:8080'], /starts with http/],
])('%j is bad usage', (args, message) => {
  expect(() => parseArguments(args)).toThrow(message);
});

test('arbitrary arguments cause only usage errors, and only --yes sets approveAll', () => {
  const word = fc.oneof(fc.string(), fc.constantFrom('-p', '--yes', '--model', 'a/b', '-o', '--', '--constructor'));
  fc.assert(
    fc.property(fc.array(word, { maxLength: 5 }), (args) => {
      try {
        return !parseArguments(args).approveAll || args.includes('--yes');
      } catch (error) {
        return error instanceof UsageError;
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});
