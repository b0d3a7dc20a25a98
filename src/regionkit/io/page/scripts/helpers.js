// Small tools that all the other files use.

const element = (id) => document.getElementById(id);
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

// Strings among the children become text nodes, so no name is ever read as markup.
function make(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Return a function that has `action` run before the next frame, however often it is called.
function oncePerFrame(action) {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      action();
    });
  };
}

// Connect a group of radio buttons, and return a function that checks the one with a value.
function radioGroup(name, onChoice) {
  const buttons = document.getElementsByName(name);
  for (const button of buttons) button.onchange = () => onChoice(button.value);
  return (value) => buttons.forEach((button) => (button.checked = button.value === value));
}

const WHOLE = new Intl.NumberFormat("en");
const counted = (count, noun) => `${WHOLE.format(count)} ${noun}${count === 1 ? "" : "s"}`;
