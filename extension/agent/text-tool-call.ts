// Detects a tool call that a model wrote in its reply text, as happens when a server has no tool parser for the model.

/** With more text than this after it, a call is taken for an example in an explanation. */
const MAX_TRAILING_CHARS = 200;

/** Tokens that open a call in the chat templates of Qwen, GLM, Llama, Mistral, DeepSeek, Kimi, Gemma, gpt-oss and Claude. */
const CALL_MARKER =
  /(?<!`)(?:<(?:\w+:)?(?:tool_calls?|tools|function_calls?)>|<function=|<invoke name=|\[TOOL_(?:CALLS|REQUEST)\]|<[|｜](?:python_tag|tool[_▁]call|DSML)|```tool_(?:code|call)|to=functions\.)/g;
/** A JSON object, or an array of them, at the start of a line. */
const JSON_START = /^[ \t]*(?:\[\s*)?\{/m;
const JSON_TOOL_NAME = /"(?:name|tool|tool_name|function)"\s*:\s*"(?:functions\.)?([\w-]+)"/g;
const JSON_ARGUMENTS = /"(?:arguments|parameters|args|input)"\s*:/;
/** A tool's name as an XML element, or as a Python call in brackets, at the start of a line. */
const NAMED_CALL = /^[ \t]*(?:<([\w-]+)>\s*[<{]|\[([\w-]+)\(\w+=)/gm;
/** Covers a marker, a call id and the tool's name. */
const MAX_CALL_HEADER_CHARS = 150;

/** Whether `text` ends in a call of one of `toolNames`, written as JSON or in a chat template's tags. */
export function containsTextToolCall(text: string, toolNames: string[]): boolean {
  const callEndIndex = Math.max(...['}', '>', ')]', '```'].map((token) => text.lastIndexOf(token)));
  if (text.trimEnd().length - callEndIndex > MAX_TRAILING_CHARS) return false;
  const isToolName = (name = ''): boolean => toolNames.includes(name);
  const hasTaggedCall = [...text.matchAll(CALL_MARKER)].some(({ index }) =>
    text
      .slice(index, index + MAX_CALL_HEADER_CHARS)
      .split(/[^\w-]+/)
      .some(isToolName),
  );
  const hasJsonCall =
    JSON_START.test(text) &&
    JSON_ARGUMENTS.test(text) &&
    [...text.matchAll(JSON_TOOL_NAME)].some(([, name]) => isToolName(name));
  const hasNamedCall = [...text.matchAll(NAMED_CALL)].some(([, element, callee]) => isToolName(element ?? callee));
  return hasTaggedCall || hasJsonCall || hasNamedCall;
}
