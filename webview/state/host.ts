import type { Draft } from '../../extension/protocol/draft';
import type { PanelMessage, Query } from '../../extension/protocol/from-panel';
import type { QueryResults } from '../../extension/protocol/to-panel';

declare function acquireVsCodeApi(): {
  postMessage(message: PanelMessage): void;
  getState(): Draft | undefined;
  setState(state: undefined): void;
};

export const host = acquireVsCodeApi();

const pendingQueries = new Map<number, (value: unknown) => void>();
let lastQueryId = 0;

/** Resolves to `undefined` if the query fails, in which case the host has shown the error. */
export function queryHost<Q extends Query>(query: Q): Promise<QueryResults[Q['kind']] | undefined> {
  return new Promise((resolve) => {
    pendingQueries.set(++lastQueryId, resolve as (value: unknown) => void);
    host.postMessage({ type: 'query', id: lastQueryId, query });
  });
}

export function resolveQuery(id: number, value: unknown): void {
  pendingQueries.get(id)?.(value);
  pendingQueries.delete(id);
}
