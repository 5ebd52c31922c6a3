// In a console block, Material's copy button copies only the commands: no prompts and no output.
(() => {
  "use strict";
  // A line that starts with a prompt, and the lines that continue it after a backslash.
  const COMMAND = /^\$ ((?:.*\\\n)*.*)/gm;

  document$.subscribe(() => {
    for (const code of document.querySelectorAll(".highlight code")) {
      if (!code.textContent.startsWith("$ ")) continue;
      const commands = [...code.textContent.matchAll(COMMAND)].map((found) => found[1]);
      code.dataset.copy = commands.join("\n");
    }
  });
})();
