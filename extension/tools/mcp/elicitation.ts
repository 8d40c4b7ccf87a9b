// Answers a server's elicitation request with one question card for each field.
import type { ElicitRequestParams, ElicitResult, PrimitiveSchemaDefinition } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { truncateToLine } from '../../base/text';
import { parseHttpUrl } from '../../base/urls';
import type { Browser } from '../../providers/types';
import type { UserAnswer, UserQuestion } from '../types';
import { MAX_DESCRIPTION_CHARS } from './limits';

type FieldValue = NonNullable<ElicitResult['content']>[string];
export type QuestionAsker = (question: UserQuestion) => Promise<UserAnswer>;

const OMIT_OPTION = 'Leave empty';

/** The values of a boolean or enum field, by label. Empty for other fields. */
function listChoices(field: PrimitiveSchemaDefinition): Map<string, string | boolean> {
  if (field.type === 'boolean') return new Map(Object.entries({ Yes: true, No: false }));
  const source = field.type === 'array' ? field.items : field;
  const titles = (source as { enumNames?: string[] }).enumNames;
  if ('enum' in source) return new Map(source.enum.map((value, index) => [titles?.[index] ?? value, value]));
  const titled = 'oneOf' in source ? source.oneOf : 'anyOf' in source ? source.anyOf : [];
  return new Map(titled.map((choice) => [choice.title, choice.const]));
}

function parseAnswer(text: string, field: PrimitiveSchemaDefinition): z.ZodSafeParseResult<unknown> {
  const choices = listChoices(field);
  const toValue = (label: string): unknown =>
    choices.get(label) ?? [...choices].find(([known]) => known.toLowerCase() === label.toLowerCase())?.[1] ?? label;
  const schema = z.fromJSONSchema(field as Parameters<typeof z.fromJSONSchema>[0]);
  if (field.type === 'number' || field.type === 'integer') return schema.safeParse(Number(text));
  if (field.type !== 'array') return schema.safeParse(toValue(text));
  return schema.safeParse((choices.has(text) ? [text] : text.split(',')).map((label) => toValue(label.trim())));
}

/** Asks until the answer is valid. Resolves to undefined if the user declines, and to `{}` for an omitted field. */
async function askForField(
  heading: string,
  field: PrimitiveSchemaDefinition,
  isRequired: boolean,
  ask: (text: string, options: string[]) => Promise<string | undefined>,
): Promise<{ value?: FieldValue } | undefined> {
  const labels = [...listChoices(field).keys()];
  const suggestions = labels.length || field.default === undefined ? labels : [String(field.default)];
  const options = [...suggestions, ...(isRequired ? [] : [OMIT_OPTION])].filter(Boolean);
  const hint = field.type === 'array' ? ' Separate several values with commas.' : '';
  for (let problem = ''; ;) {
    const text = await ask(`${heading}${hint}${problem}`, options);
    if (text === undefined) return undefined;
    if (!isRequired && text === OMIT_OPTION) return {};
    const { data, error } = parseAnswer(text.trim(), field);
    if (!error) return { value: data as FieldValue };
    problem = `\n\n"${truncateToLine(text, 100)}" was not accepted. ${error.issues[0]?.message}.`;
  }
}

/** Declines if the user does, or if no user can answer. Nothing is sent to the server until every field is answered. */
export async function answerElicitation(
  server: string,
  request: ElicitRequestParams,
  askQuestion: QuestionAsker,
  browser: Browser,
): Promise<ElicitResult> {
  const message = `The MCP server "${server}" asks: ${truncateToLine(request.message, MAX_DESCRIPTION_CHARS)}`;
  const ask = async (text: string, options: string[]): Promise<string | undefined> => {
    const answer = await askQuestion({ question: `${message}\n\n${text}`.trim(), options, skipLabel: 'Decline' });
    return answer.type === 'text' ? answer.text : undefined;
  };
  const askToConfirm = async (text: string, option: string): Promise<boolean> =>
    [option.toLowerCase(), 'yes'].includes((await ask(text, [option]))?.trim().toLowerCase() ?? '');

  if (request.mode === 'url') {
    const url = parseHttpUrl(request.url);
    if (!url || !(await askToConfirm(url.href, `Open ${url.host}`))) return { action: 'decline' };
    await browser.openUrl(url.href);
    return { action: 'accept' };
  }
  const { properties, required = [] } = request.requestedSchema;
  const fields = Object.entries(properties);
  if (!fields.length && !(await askToConfirm('', 'Accept'))) return { action: 'decline' };
  const values = new Map<string, FieldValue>();
  for (const [index, [name, field]] of fields.entries()) {
    const position = fields.length > 1 ? ` (${index + 1} of ${fields.length})` : '';
    const heading = `${field.title ?? name}${position}${field.description ? `: ${field.description}` : ''}`;
    const answer = await askForField(
      truncateToLine(heading, MAX_DESCRIPTION_CHARS),
      field,
      required.includes(name),
      ask,
    );
    if (!answer) return { action: 'decline' };
    if (answer.value !== undefined) values.set(name, answer.value);
  }
  return { action: 'accept', content: Object.fromEntries(values) };
}
