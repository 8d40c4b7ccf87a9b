import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { findOnPath } from '../../extension/base/find-on-path';
import { buildPowerShellArguments } from '../../extension/workspace/processes/powershell';

const TABLE = '[pscustomobject]@{ Name = "first-row" }';

function runPowerShell(command: string) {
  const program = [resolve('.tools/powershell/bin/pwsh')].find(existsSync) ?? findOnPath('pwsh');
  if (!program) throw new Error('Install PowerShell: micromamba create -p .tools/powershell -c conda-forge powershell');
  const env = { ...process.env, POWERSHELL_TELEMETRY_OPTOUT: '1', DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1' };
  return spawnSync(program, buildPowerShellArguments(command), { env, encoding: 'utf8' });
}

test.each([
  [`${TABLE} # comment`, 0],
  [`${TABLE}; sh -c 'exit 3'`, 3],
  [`${TABLE} | Format-Table; Get-Item missing-file`, 1],
  [`${TABLE}; exit 4`, 4],
  [`${TABLE}; throw 'failure'`, 1],
])('%s prints the table and exits with %i', (command, expectedStatus) => {
  const { stdout, status } = runPowerShell(command);
  expect(stdout).toContain('first-row');
  expect(status).toBe(expectedStatus);
});
