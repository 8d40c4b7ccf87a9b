/** The part of the SDKs' `Stream` classes that both have in common. */
interface EventStream<Event> extends AsyncIterable<Event> {
  controller: AbortController;
}

/** Time allowed for the HTTP response to end after its last event. Aborting at once would prevent connection reuse. */
const CLOSE_TIMEOUT_MS = 250;

/**
 * Yields the events of `stream`. After an event that satisfies `completesReply`, a read error or `timeoutMs` without
 * an event ends the iteration normally: some gateways keep the connection open, or reset it, after a complete reply.
 */
export async function* readUntilComplete<Event>(
  stream: EventStream<Event>,
  completesReply: (event: Event) => boolean,
  timeoutMs = CLOSE_TIMEOUT_MS,
): AsyncGenerator<Event> {
  let closeTimer: NodeJS.Timeout | undefined;
  try {
    for await (const event of stream) {
      if (closeTimer) closeTimer.refresh();
      else if (completesReply(event)) closeTimer = setTimeout(() => stream.controller.abort(), timeoutMs);
      yield event;
    }
  } catch (error) {
    if (!closeTimer) throw error;
  } finally {
    clearTimeout(closeTimer);
  }
}
