import { getReadPermission } from '../../permissions/restrictions';
import type { Location } from '../../workspace/paths';
import type { ToolContext } from '../types';

export async function requestReadPermission(context: ToolContext, location: Location): Promise<void> {
  const permission = await getReadPermission(context.workspace, location);
  if (permission) await context.requestPermission(permission);
}
