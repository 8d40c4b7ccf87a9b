// One press, one action. A pressed control often moves or is replaced, so a repeated press would activate its successor.
// The guard listens in the capture phase and covers every control. One that is safe to repeat sets `data-repeatable`.

/** A second press within this interval is a duplicate: the user cannot have read the new control yet. */
const DOUBLE_PRESS_MS = 400;
const OVERLAY_SIZE_PX = 16;
const CONTROL_SELECTOR = 'button, a, [role="option"]';

function findGuardedElement({ target }: Event, selector: string): Element | undefined {
  const element = target instanceof Element ? target.closest(selector) : null;
  return element && !element.hasAttribute('data-repeatable') ? element : undefined;
}

function cancelEvent(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Covers the pointer position for `DOUBLE_PRESS_MS`, so that a second click or tap reaches no element and moves no focus. */
function coverPointer({ clientX, clientY }: MouseEvent): void {
  const overlay = document.createElement('div');
  Object.assign(overlay.style, {
    position: 'fixed',
    zIndex: '10',
    left: `${clientX - OVERLAY_SIZE_PX / 2}px`,
    top: `${clientY - OVERLAY_SIZE_PX / 2}px`,
    width: `${OVERLAY_SIZE_PX}px`,
    height: `${OVERLAY_SIZE_PX}px`,
    cursor: 'pointer',
  });
  overlay.addEventListener('mousedown', cancelEvent);
  document.body.append(overlay);
  setTimeout(() => overlay.remove(), DOUBLE_PRESS_MS);
}

function guardPointer(event: MouseEvent, selector: string): void {
  // `detail` is 0 for a keyboard click, and counts clicks within the system's double-click interval, which can be longer.
  if (!event.detail || !findGuardedElement(event, selector)) return;
  if (event.detail > 1) cancelEvent(event);
  else coverPointer(event);
}

/** Whether `event` activates a control, as opposed to editing or sending the text of a text area. */
function isActivationKey(event: KeyboardEvent): boolean {
  if (event.key === ' ') return Boolean(findGuardedElement(event, CONTROL_SELECTOR));
  if (event.key !== 'Enter' || event.isComposing) return false;
  return event.ctrlKey || event.metaKey || Boolean(findGuardedElement(event, `${CONTROL_SELECTOR}, input`));
}

export function installPressGuard(): void {
  /** The last accepted key press. `time` also advances with each duplicate, so a burst counts as one press. */
  let previous: { event: KeyboardEvent; target: EventTarget | null; time: number; isActivation: boolean } | undefined;

  function isDuplicateKey(event: KeyboardEvent): boolean {
    if (event.repeat && event.key === 'Escape') return true;
    if (event.key !== previous?.event.key) return false;
    if (event.repeat) {
      const wasHandledEnter = event.key === 'Enter' && previous.event.defaultPrevented;
      return previous.isActivation || (wasHandledEnter && Boolean(findGuardedElement(event, '*')));
    }
    // The panel never moves the focus to a button, so a press on a different button is deliberate.
    const isOtherControl = event.target !== previous.target && findGuardedElement(event, CONTROL_SELECTOR);
    return previous.isActivation && !isOtherControl && event.timeStamp - previous.time < DOUBLE_PRESS_MS;
  }

  function guardKey(event: KeyboardEvent): void {
    if (event.key === 'Control' || event.key === 'Meta') return;
    if (!isDuplicateKey(event)) {
      previous = { event, target: event.target, time: event.timeStamp, isActivation: isActivationKey(event) };
      return;
    }
    cancelEvent(event);
    if (previous) previous.time = event.timeStamp;
  }

  window.addEventListener('keydown', guardKey, true);
  window.addEventListener('input', () => (previous = undefined), true);
  window.addEventListener('click', (event) => guardPointer(event, CONTROL_SELECTOR), true);
  // List options activate on `mousedown`, so that the message box keeps the focus.
  window.addEventListener('mousedown', (event) => guardPointer(event, '[role="option"]'), true);
}
