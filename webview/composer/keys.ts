/** Safari ends an IME composition before it dispatches the confirming key, which has this `keyCode`. */
const COMPOSITION_KEY_CODE = 229;

export const MODIFIER = navigator.userAgent.includes('Mac') ? '⌘' : 'Ctrl+';

/** Whether `event` belongs to an IME composition, such as the Enter that confirms a candidate. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === COMPOSITION_KEY_CODE;
}
