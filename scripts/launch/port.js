import { once } from 'node:events';
import { createServer } from 'node:net';

/** Returns `preferred` if that loopback port is free, and otherwise any free port. */
export async function findFreePort(preferred = 0) {
  const probe = createServer();
  try {
    await once(probe.listen(preferred, '127.0.0.1'), 'listening');
  } catch (error) {
    if (preferred) return findFreePort();
    throw error;
  }
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}
