import { AnthropicVertex } from '@anthropic-ai/vertex-sdk';
import { GoogleAuth } from 'google-auth-library';
import { ProviderError } from '../errors';
import type { OpenCloudSession } from './types';

const SCOPE = 'https://www.googleapis.com/auth/cloud-platform';

export const openSession: OpenCloudSession = async ({ project, region }) => {
  // With `projectId`, the library skips its own detection, which runs `gcloud` and queries the metadata server.
  const authClient = await new GoogleAuth({ scopes: SCOPE, projectId: project }).getClient();
  const { token } = await authClient.getAccessToken();
  const projectId = project ?? authClient.projectId ?? authClient.quotaProjectId;
  if (!projectId) {
    throw new ProviderError(
      'rejected',
      'Vertex AI needs a Google Cloud project. Set `providers.vertex.project` or ANTHROPIC_VERTEX_PROJECT_ID.',
    );
  }
  const { refresh_token: refreshToken, expiry_date: expiresAt } = authClient.credentials;
  return {
    secrets: [token, refreshToken].flatMap((secret) => secret ?? []),
    expiresAt: expiresAt ?? undefined,
    createClient: (options) => new AnthropicVertex({ ...options, authClient, projectId, region }),
  };
};
