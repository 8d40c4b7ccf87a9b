/** Strictest first. Separate from the schema, so that parsing the command line does not load zod. */
export const APPROVAL_MODES = ['ask', 'acceptEdits', 'auto', 'allowAll'] as const;
