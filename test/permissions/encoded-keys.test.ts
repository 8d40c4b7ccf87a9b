import { expect, test } from 'vitest';
import { Redactor, REMOVED_KEY } from '../../extension/base/redaction';

test.each(['base64', 'base64url', 'hex'])('a provider key is redacted in %s at any alignment', (encoding) => {
  const key = 'sk-test-4f9Qz81LmXc07RtYb52Kd';
  const redactor = new Redactor();
  redactor.setKeys({ values: [key], envNames: [] });
  for (const prefix of ['', 'a', 'ab'])
    expect(redactor.redactText(Buffer.from(`${prefix}${key}\n`).toString(encoding))).toContain(REMOVED_KEY);
});
