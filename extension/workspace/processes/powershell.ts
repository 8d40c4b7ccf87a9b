import { join } from 'node:path';
import { findOnPath } from '../../base/find-on-path';

/** Returns PowerShell 7 if it is installed, otherwise the version that ships with Windows. `label` is for the model. */
export function findPowerShell(): { path: string; label: string } {
  const path = findOnPath('pwsh.exe');
  if (path) return { path, label: 'PowerShell 7' };
  return {
    path: join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'WindowsPowerShell', 'v1.0', 'powershell.exe'),
    label: 'Windows PowerShell 5.1 (no && or ||)',
  };
}

export function buildPowerShellArguments(command: string): string[] {
  const script = [
    "[Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new(); $ProgressPreference = 'SilentlyContinue'",
    // The default formatter buffers table rows and discards them on `exit` or `throw`. This one is flushed in `finally`.
    '$longwickOutput = { Out-Default }.GetSteppablePipeline(); $longwickOutput.Begin($true); $longwickSucceeded = $true',
    'try { . {',
    command,
    '$longwickSucceeded = $?',
    '} | ForEach-Object { $longwickOutput.Process($_) } } finally { $longwickOutput.End() }',
    // PowerShell would turn every non-zero exit status into 1.
    'if (-not $longwickSucceeded) { if ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 } }',
  ];
  // Windows' default policy blocks script shims such as npm.ps1. The flag applies to this process only, and Group
  // Policy takes precedence over it.
  return [
    '-NoLogo',
    '-NoProfile',
    '-NonInteractive',
    '-ExecutionPolicy',
    'RemoteSigned',
    '-Command',
    script.join('\n'),
  ];
}
