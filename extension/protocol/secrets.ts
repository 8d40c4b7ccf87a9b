// Every pattern is anchored at a fixed prefix or word start and has bounded repetition, so matching takes linear time.
// No masked value contains whitespace or shell syntax, so a mask cannot hide a command in an approval.

export const MASK = '[hidden]';

const TOKEN_PATTERNS = [
  /sk-(?=[\w-]{0,60}\d)(?=[\w-]{0,60}[A-Za-z0-9]{16})[\w-]{20,400}/, // Anthropic, OpenAI, OpenRouter
  /sk-(?:ant|proj|or)-[\w-]{20,400}/,
  /[sr]k_(?:live|test)_\w{16,250}|whsec_\w{24,250}/, // Stripe
  /gh[pousr]_[A-Za-z0-9]{30,250}|github_pat_\w{30,250}|glpat-[\w-]{20,250}/,
  /xox[abeprs]-[\w-]{16,250}|xapp-\d-[\w-]{16,250}/, // Slack
  /(?:AKIA|ASIA)[A-Z0-9]{16}\b/, // AWS
  /AIza[\w-]{35}|ya29\.[\w-]{30,2000}|GOCSPX-[\w-]{20,60}/, // Google
  /(?:npm_|hf_|gsk_|xai-)[A-Za-z0-9]{30,250}|pypi-AgE[\w-]{40,1000}/,
  /SG\.[\w-]{20,30}\.[\w-]{40,50}/, // SendGrid
  /eyJ[\w-]{8,2000}\.eyJ[\w-]{8,8000}\.[\w-]{8,2000}/, // JSON Web Tokens
];
const TOKEN = new RegExp(`(?<![\\w-])(?:${TOKEN_PATTERNS.map((pattern) => pattern.source).join('|')})`, 'g');

const PRIVATE_KEY = /(-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----)((?:(?!-----)[^]){0,16000})/g;
/** A full base64 line of a private key, or its shorter last line. Escaped line breaks are excluded. */
const KEY_LINE = /(?<!\\)[A-Za-z0-9+/]{40,}={0,2}|(?<=\s|\\n)[A-Za-z0-9+/]{2,39}={0,2}(?=(?:\s|\\[rn]){0,20}$)/g;

const URL_PASSWORD = /(:\/\/[\w.%+~-]{0,200}:)[\w.%+~!*=,^#-]{1,400}(?=@)/g;
const AUTHORIZATION =
  /\b((?:Bearer|Authorization["']?: ["']?(?:Basic|token)) )(?=[\w.+/~-]{0,40}[\d=])[\w.+/~=-]{12,4000}/gi;

const ASSIGNMENT =
  /(?<![\w-])([\w-]{0,60}(?:secret|token|passw(?:or)?d|_pass|_pwd|key|credentials?))(["']?[ \t]{0,8}[=:][ \t]{0,8})(["']?)([\w.+/~!@#%^*:=-]{4,4000})(?=([^]?))/gi;
const SECRET_NAME =
  /(?:secret|token|passw(?:or)?d|_pass|_pwd|credentials?)$|(?:api|access|secret|private|signing|encryption|master|license|account)[_-]?key$/i;
const PASSWORD_NAME = /pass|pwd/i;
/** Placeholders, and references to a secret's location. */
const PLACEHOLDER_VALUE =
  /^(?:true|false|null|none|undefined|string|[x*.]+|(?:[=/%]|\.\.?\/|~\/|https?:|your[_-]|process\.|os\.|env\.).*)$/i;

/** Option values, such as `CSRF_TOKEN=disabled` or `FETCH_CREDENTIALS=include`. */
const OPTION_VALUE =
  /^(?:(?:en|dis)abled?|required|optional|always|never|auto|default|include|omit|same-origin|bearer)$/i;
/** A count, price, size or duration. A longer run of digits can be a credential. */
const QUANTITY_VALUE = /^-?(?:\d{1,9}|\d{1,3}(?:_\d{3}){1,2})(?:\.\d{1,12})?(?:e-?\d{1,2}|[kmg]b?|ms|[shd])?$/i;
/** Names whose numeric value is a quantity. A numeric password or secret is still masked. */
const QUANTITY_NAME = /token$|(?:^|[_-])(?:max|min|num|per)[_-]/i;

function isOrdinaryValue(name: string, value: string): boolean {
  return OPTION_VALUE.test(value) || (QUANTITY_NAME.test(name) && QUANTITY_VALUE.test(value));
}

function isRandomLooking(value: string): boolean {
  return (
    value.length >= 16 &&
    /\d[A-Za-z]/.test(value) &&
    /[A-Za-z]\d/.test(value) &&
    /\d\D+\d+\D+\d/.test(value.slice(0, 100))
  );
}

function isSecretAssignment(name: string, operator: string, quote: string, value: string, next: string): boolean {
  if (PLACEHOLDER_VALUE.test(value) || isOrdinaryValue(name, value) || /[([<]/.test(next)) return false;
  const isVariable = name === name.toUpperCase();
  if (!SECRET_NAME.test(name)) return isVariable && name.endsWith('KEY') && isRandomLooking(value);
  // NAME=value, as in a shell or an .env file.
  if (isVariable && operator === '=') return true;
  // In other syntax the value can be an identifier, so it must also have the form of a secret.
  if (PASSWORD_NAME.test(name) && value.length >= 6 && !/passw/i.test(value))
    return quote ? next === quote : /\d/.test(value) && !value.includes('.') && !/[;,)]/.test(next);
  return isRandomLooking(value);
}

/** Replaces likely secrets with `MASK`, for display and export. Detection is by pattern, so it can miss some. */
export function maskSecrets(text: string): string {
  return text
    .replace(PRIVATE_KEY, (match, header: string, body: string) =>
      /[A-Za-z0-9+/]{40}/.test(body) ? header + body.replace(KEY_LINE, MASK) : match,
    )
    .replace(TOKEN, MASK)
    .replace(URL_PASSWORD, `$1${MASK}`)
    .replace(AUTHORIZATION, `$1${MASK}`)
    .replace(ASSIGNMENT, (match, name: string, operator: string, quote: string, value: string, next: string) =>
      isSecretAssignment(name, operator, quote, value, next) ? name + operator + quote + MASK : match,
    );
}
