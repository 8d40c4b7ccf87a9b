import fc from 'fast-check';
import { expect, it } from 'vitest';
import { quoteText } from '../../extension/context/quote';

it('preserves any text, and prevents it from closing the quotation', () => {
  const awkward = fc.string({ unit: fc.constantFrom('"', '"""', '\n', '\r', 'User: ', 'a', ' '), minLength: 1 });
  fc.assert(
    fc.property(awkward, (text) => {
      const quoted = quoteText(text);
      const [fence] = /"+/.exec(quoted)!;
      const [, inside, ...rest] = quoted.split(fence);
      expect(rest).toEqual(['']);
      expect(quoted.startsWith('\n') ? inside!.slice(1, -1) : inside).toBe(text);
    }),
    { seed: 1 },
  );
});
