// `BaseAnthropic` with the one resource in use loads much faster than the full client with all of its resources.
import { BaseAnthropic } from '@anthropic-ai/sdk/client';
import { Messages } from '@anthropic-ai/sdk/resources/messages/messages';
import type { Adapter } from '../adapter';
import type { Endpoint } from '../endpoint';
import { isGenericRejection } from '../failures';
import { sendWithOptionalFields, sendWithoutSuspectFields } from '../optional-fields';
import { readUntilComplete } from '../stream-end';
import { stripApiVersion } from '../wire';
import { readMessage, parseUsage } from './reply';
import { buildMessagesRequest, FIRST_PARTY_FIELD_GROUPS, OPTIONAL_FIELDS } from './request';

const FIRST_PARTY_HOST = 'api.anthropic.com';

const CLIENT_OPTIONS = { openTelemetry: false, streamIdleTimeout: null } as const;

function createMessagesResource(endpoint: Endpoint, modelId: string, headers: Record<string, string>): Messages {
  const { cloudSession } = endpoint;
  if (cloudSession) {
    for (const name of cloudSession.listUnsupportedFields?.(modelId) ?? []) endpoint.rejectedFields.add(name);
    const options = endpoint.getCloudSdkOptions({ ...headers, ...cloudSession.getHeaders?.(modelId) });
    return new Messages(cloudSession.createClient({ ...options, ...CLIENT_OPTIONS }));
  }
  const options = endpoint.getSdkOptions(headers);
  return new Messages(new BaseAnthropic({ ...options, ...CLIENT_OPTIONS, baseURL: stripApiVersion(options.baseURL) }));
}

export const adapter: Adapter = {
  async stream(endpoint, request, signal, onEvent) {
    const { body, headers } = buildMessagesRequest(request, 'reply');
    const messages = createMessagesResource(endpoint, request.model.id, headers);
    const { rejectedFields, root, state } = endpoint;
    const hadWebSearch = !rejectedFields.has('web_search');
    const events = await sendWithoutSuspectFields(
      body,
      OPTIONAL_FIELDS,
      rejectedFields,
      (params) => messages.create({ ...params, stream: true }, { signal }),
      {
        // Once the server has accepted these fields, a rejection has another cause.
        groups: root.hostname === FIRST_PARTY_HOST || state.hasAcceptedTools ? [] : FIRST_PARTY_FIELD_GROUPS,
        isUnexplained: isGenericRejection,
      },
    );
    state.hasAcceptedTools ||= request.tools.length > 0;
    if (hadWebSearch && rejectedFields.has('web_search')) {
      const text = `${root.host} rejects Anthropic's web search tool, so ${request.model.name} runs without it. Set webSearch to false to stop requesting it.`;
      onEvent({ type: 'warning', text });
    }
    return readMessage(
      readUntilComplete(events, ({ type }) => type === 'message_stop'),
      onEvent,
    );
  },
  async warm(endpoint, request, signal) {
    const { body, headers } = buildMessagesRequest(request, 'warm');
    const messages = createMessagesResource(endpoint, request.model.id, headers);
    const { usage } = await sendWithOptionalFields(body, OPTIONAL_FIELDS, endpoint.rejectedFields, (params) =>
      messages.create({ ...params, stream: false }, { signal }),
    );
    return parseUsage(usage);
  },
};
