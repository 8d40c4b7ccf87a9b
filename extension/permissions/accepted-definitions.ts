// The acceptance of an MCP server, or of a file's hooks or `allow` rules, is stored as an empty file in the state
// directory, named by the hash of the definition.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { getStatePath } from '../base/directories';
import { setMarkerFile } from '../base/marker-file';
import type { Permission } from './types';

type Definition = Extract<Permission, { kind: 'mcp_server' | 'definition' }>;

export function hashDefinition(permission: Definition): string {
  const parts =
    permission.kind === 'mcp_server'
      ? [permission.server, permission.launch]
      : [permission.subject, permission.file, permission.definition];
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex');
}

function getMarkerPath(permission: Definition): string {
  return getStatePath(
    permission.kind === 'mcp_server' ? 'mcp-agreements' : 'accepted-definitions',
    hashDefinition(permission),
  );
}

export function isDefinitionAccepted(permission: Definition): boolean {
  return existsSync(getMarkerPath(permission));
}

export function revokeAcceptance(permission: Definition): void {
  setMarkerFile(getMarkerPath(permission), false);
}

export function saveAcceptance(permission: Definition): void {
  setMarkerFile(getMarkerPath(permission), true);
}
