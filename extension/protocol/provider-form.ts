/** The fields of the form for an OpenAI- or Anthropic-compatible provider, as typed. */
export interface ProviderForm {
  name: string;
  api: 'chat' | 'responses' | 'anthropic';
  address: string;
  key: string;
  model: string;
}

export type ProviderFormResult =
  | { status: 'saved' }
  /** No model was named, and the server lists several. */
  | { status: 'choose'; models: string[] }
  | { status: 'failed'; message: string };
