// Replies and files for tests that need a history of some size.
import type { Agent } from '../../extension/agent/types';
import type { EventType, SessionEvent } from '../../extension/session/events';
import type { FakeProvider, FakeReply, FakeRequest } from '../fake-provider';

/** Lines that name their file, so that a test can tell which of them a request still shows. */
export const generateFileContent = (name: string, chars: number) =>
  Array.from({ length: Math.ceil(chars / 60) }, (_, line) => `${name} line ${line + 1} `.padEnd(59, '.')).join('\n');

export const generateFiles = (count: number, chars: number) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`f${index}.txt`, generateFileContent(`f${index}`, chars)]),
  );

export const createCallReply = (name: string, input: object | string, rest: FakeReply = {}): FakeReply => ({
  calls: [{ name, input }],
  ...rest,
});
export const createReadReply = (number: number, rest?: FakeReply) =>
  createCallReply('read_file', { path: `f${number}.txt`, start_line: 1, end_line: 1000 }, rest);
export const createRange = (from: number, to: number) => Array.from({ length: to - from }, (_, index) => from + index);

export const isSummaryRequest = (request: FakeRequest) =>
  /Write a summary of the conversation above[^]{0,1500}$/.test(request.text);

/** Replies to step requests from `steps`, and to every summary request with `summary`. */
export function scriptReplies(
  fake: FakeProvider,
  steps: FakeReply[],
  summary: FakeReply = { text: 'SUMMARY of the work.' },
) {
  fake.respond = (request) => (isSummaryRequest(request) ? summary : (steps.shift() ?? { text: 'Done.' }));
}

/** Runs one turn that reads the numbered `files`, one per step. */
export function runReadingTurn(agent: Agent, fake: FakeProvider, text: string, files: number[]) {
  scriptReplies(
    fake,
    files.map((number) => createReadReply(number, { thinking: `About f${number}.` })),
  );
  return agent.send({ text });
}

export const getEventsByType = <Type extends EventType>(agent: Agent, type: Type) =>
  agent.log.getEventsByType(type) as SessionEvent<Type>[];
export const getLastRequestText = (fake: FakeProvider) => fake.requests.at(-1)!.text;
export const countOccurrences = (text: string, part: string) => text.split(part).length - 1;
export const getRejections = (fake: FakeProvider) => fake.requests.flatMap(({ rejected }) => rejected ?? []);
