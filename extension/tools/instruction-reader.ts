import { InstructionFileReader } from '../instructions/reader';
import { loadReadDenialCheck } from '../permissions/restrictions';
import type { Workspace } from '../workspace/types';

/** Returns a reader that applies the workspace's `Read` denials. */
export async function createInstructionReader(workspace: Workspace): Promise<InstructionFileReader> {
  return new InstructionFileReader(workspace, await loadReadDenialCheck(workspace));
}
