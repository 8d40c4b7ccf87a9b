export interface CheckResult {
  name: string;
  /** `warning`: Longwick works, at a higher cost or without a feature. `skipped`: an earlier check failed, or the feature is disabled. */
  status: 'passed' | 'warning' | 'failed' | 'skipped';
  /** For a warning or failure, the cause and the remedy. Never contains text of a prompt or reply. */
  detail: string;
}

export interface Diagnosis {
  /** The cost that was announced before the first request. Absent if no model is set up. */
  costNotice?: string;
  checks: CheckResult[];
  /** One line for each request, with its ids. */
  requests: string[];
}
