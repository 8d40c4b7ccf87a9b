import { UserError } from '../base/errors';
import { createUsageError } from './arguments';
import type { Command } from './types';

/** Long enough for a password and a second factor. */
const SIGN_IN_MINUTES = 5;

export const loginCommand: Command = {
  name: 'login',
  description: 'Sign in with a ChatGPT subscription, in the browser, or sign out',
  arguments: '[out]',
  palette: 'Sign In with ChatGPT (/login)',
  async run(argument, { services }) {
    if (argument.toLowerCase() === 'out') {
      await services.providers.setKey('chatgpt', undefined);
      return { type: 'notice', text: 'Signed out of ChatGPT.' };
    }
    if (argument) throw createUsageError(loginCommand, 'Only ChatGPT has a sign-in; other providers take a key.');
    const signal = AbortSignal.timeout(SIGN_IN_MINUTES * 60_000);
    try {
      await services.providers.signIn('chatgpt', signal);
    } catch (error) {
      if (!signal.aborted) throw error;
      throw new UserError(
        'sign_in_timeout',
        `The sign-in was not finished within ${SIGN_IN_MINUTES} minutes. /login starts it again.`,
        { cause: error },
      );
    }
    return { type: 'notice', text: 'Signed in with ChatGPT. /model lists its models, as chatgpt/ID.' };
  },
};
