// The only route from a sandboxed command to the network. Each command has its own, so a request has a known origin.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { Server } from 'node:http';
import { type AddressInfo, createServer, isIPv6, type Socket } from 'node:net';
import { join } from 'node:path';
import { logError } from '../../base/logger';
import type { ProxyAddress, SandboxBackend } from './types';

/** `url` is the origin that the command requested. */
export type HostFilter = (url: URL) => Promise<boolean>;

export interface CommandProxy {
  address: ProxyAddress;
  close(): void;
}

async function createHttpProxy(isAllowed: HostFilter, proxyAuthToken?: string): Promise<Server> {
  const [{ createHttpProxyServer }, { resolveParentProxy }, { createResolvedAddressGuard }] = await Promise.all([
    import('@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js'),
    import('@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js'),
    import('@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js'),
  ]);
  // Keeps an allowed name from resolving to a loopback or link-local address.
  const addressGuard = createResolvedAddressGuard();
  return createHttpProxyServer({
    proxyAuthToken,
    parentProxy: resolveParentProxy(),
    lookupFor: (port) => addressGuard.lookupFor(port),
    filter(port, host) {
      const url = URL.parse(`${port === 443 ? 'https' : 'http'}://${isIPv6(host) ? `[${host}]` : host}:${port}`);
      return url ? isAllowed(url) : false;
    },
  });
}

/** The HTTP implementation is loaded on the first connection, which most commands never make. */
export async function startProxy(
  transport: SandboxBackend['proxyTransport'],
  socketDirectory: string,
  isAllowed: HostFilter,
): Promise<CommandProxy> {
  const token = randomBytes(16).toString('hex');
  const socketPath = join(socketDirectory, token.slice(0, 8));
  const connections = new Set<Socket>();
  let httpProxy: Promise<Server> | undefined;
  const listener = createServer({ allowHalfOpen: true }, (socket) => {
    connections.add(socket);
    socket.on('error', () => socket.destroy()).on('close', () => connections.delete(socket));
    // Any local process can connect to a TCP port, so that transport requires the token.
    httpProxy ??= createHttpProxy(isAllowed, transport === 'tcp' ? token : undefined);
    httpProxy.then(
      (server) => server.emit('connection', socket),
      (error: unknown) => {
        logError('Loading the sandbox proxy failed', error);
        socket.destroy();
      },
    );
  });
  await once(
    listener.listen(transport === 'unix' ? { path: socketPath } : { host: '127.0.0.1', port: 0 }).unref(),
    'listening',
  );
  return {
    address: transport === 'unix' ? { socketPath } : { port: (listener.address() as AddressInfo).port, token },
    close() {
      listener.close();
      for (const socket of connections) socket.destroy();
    },
  };
}
