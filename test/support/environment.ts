/** Variables that would bring a developer's keys, addresses or stored data into a test or the demo. */
export const PERSONAL_VARIABLE =
  /^(ANTHROPIC|OPENAI|OPENROUTER|LONGWICK|GEMINI|DEEPSEEK|AWS|AZURE|GOOGLE|GCLOUD|GCE|GAE|CLOUD_ML|CLOUD_RUN|CLOUDSDK|IDENTITY|MSI|IMDS)_|^CLAUDE_CONFIG_DIR$|^K_SERVICE$|^XDG_\w+_HOME$|_proxy$/i;

/** Disables the metadata look-ups of the AWS, Google and Azure credential chains. */
export const METADATA_DISABLED_VARIABLES = {
  AWS_EC2_METADATA_DISABLED: 'true',
  METADATA_SERVER_DETECTION: 'none',
  // Limits the chain to this one source, which excludes managed identity.
  AZURE_TOKEN_CREDENTIALS: 'EnvironmentCredential',
};

export const omitPersonalVariables = (env: NodeJS.ProcessEnv) => ({
  ...Object.fromEntries(Object.entries(env).filter(([name]) => !PERSONAL_VARIABLE.test(name))),
  ...METADATA_DISABLED_VARIABLES,
});
