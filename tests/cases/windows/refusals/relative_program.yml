title: A relative path starts in the example's folder
files: {my tools & more/check.cmd: "@echo off\nif \"%1\"==\"atlas\" exit /b 0\necho Not on the shelf\nexit /b 1\n"}
contains: Not on the shelf
before: "'./my tools & more/check' novel"
after: "'./my tools & more/check' atlas"
