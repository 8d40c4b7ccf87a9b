// Selects a proxy from the environment variables, with curl's syntax.
import { BlockList, isIP } from 'node:net';
import { UserError } from '../base/errors';
import { parseHttpUrl } from '../base/urls';

/** curl's port for a proxy that is given as a bare host name. */
const DEFAULT_PROXY_PORT = 1080;

function readVariable(lowerCaseName: string): string {
  return (process.env[lowerCaseName] || process.env[lowerCaseName.toUpperCase()] || '').trim();
}

/** Removes IPv6 brackets, a leading `.` or `*.`, and a trailing dot. */
function normalizeHost(host: string): string {
  return host.toLowerCase().replace(/^\*?\.|\.$|[[\]]/g, '');
}

/** `range` is an IP address with an optional CIDR prefix length. */
function isInAddressRange(address: string, range: string): boolean {
  const [, network = '', prefixLength] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  if (isIP(network) !== isIP(address)) return false;
  const [family, bitCount] = isIP(address) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const subnets = new BlockList();
  subnets.addSubnet(network, Math.min(Number(prefixLength ?? bitCount), bitCount), family);
  return subnets.check(address, family);
}

/** A `NO_PROXY` entry is `*`, a domain (which includes its subdomains) or an address range, with an optional port. */
function matchesNoProxyEntry(url: URL, entry: string): boolean {
  const [, entryHost = entry, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false;
  const [host, pattern] = [normalizeHost(url.hostname), normalizeHost(entryHost)];
  if (pattern === '*') return true;
  return isIP(host) ? isInAddressRange(host, pattern) : host === pattern || host.endsWith(`.${pattern}`);
}

/** Returns the URL of the proxy for `url`, or `undefined` for a direct connection. */
export function getProxyUrl(url: URL): string | undefined {
  const variable = [`${url.protocol.slice(0, -1)}_proxy`, 'all_proxy'].find(readVariable);
  const exclusions = readVariable('no_proxy').match(/[^\s,]+/g) ?? [];
  if (!variable || exclusions.some((entry) => matchesNoProxyEntry(url, entry))) return undefined;
  const value = readVariable(variable);
  const authority = value.replace(/\/$/, '');
  const proxy = parseHttpUrl(
    value.includes('://') ? value : `http://${authority}${/:\d+$/.test(authority) ? '' : `:${DEFAULT_PROXY_PORT}`}`,
  );
  if (proxy) return proxy.href;
  // The value is not quoted, since it may contain a password.
  throw new UserError('invalid_proxy', `${variable.toUpperCase()} must be HOST:PORT or an http:// or https:// URL.`);
}
