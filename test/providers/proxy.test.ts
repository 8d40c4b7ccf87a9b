import { beforeEach, expect, test, vi } from 'vitest';
import { getProxyUrl } from '../../extension/providers/proxy';

beforeEach(() => {
  for (const name of ['https_proxy', 'all_proxy', 'no_proxy']) vi.stubEnv(name, '').stubEnv(name.toUpperCase(), '');
});

test.each([
  ['HTTPS_PROXY', 'proxy.invalid:3128', 'http://proxy.invalid:3128/'],
  ['https_proxy', ' user:secret@proxy.invalid:3128/ ', 'http://user:secret@proxy.invalid:3128/'],
  ['HTTPS_PROXY', 'proxy.invalid', 'http://proxy.invalid:1080/'],
  ['ALL_PROXY', 'https://proxy.invalid', 'https://proxy.invalid/'],
])('%s=%s selects %s', (name, value, expected) => {
  vi.stubEnv(name, value);
  expect(getProxyUrl(new URL('https://api.invalid'))).toBe(expected);
});

test.each([
  ['corp.invalid', 'api.corp.invalid', true],
  ['other.invalid, .CORP.invalid', 'corp.invalid', true],
  ['*.corp.invalid', 'api.corp.invalid.', true],
  ['corp.invalid', 'notcorp.invalid', false],
  ['corp.invalid:443', 'corp.invalid', true],
  ['corp.invalid:8443', 'corp.invalid', false],
  ['192.0.2.0/24', '192.0.2.7', true],
  ['192.0.2.0/30,2.7', '192.0.2.7', false],
  ['2001:db8::1', '[2001:db8::1]', true],
  ['*', 'corp.invalid', true],
])('NO_PROXY=%s excludes %s: %s', (value, host, isExcluded) => {
  vi.stubEnv('HTTPS_PROXY', 'proxy.invalid:3128').stubEnv('NO_PROXY', value);
  expect(getProxyUrl(new URL(`https://${host}`)) === undefined).toBe(isExcluded);
});

test('an unsupported scheme is reported with the variable name and without the password', () => {
  vi.stubEnv('ALL_PROXY', 'socks5://user:secret@proxy.invalid:1080');
  expect(() => getProxyUrl(new URL('https://api.invalid'))).toThrow(/^ALL_PROXY must be (?!.*secret)/);
});
