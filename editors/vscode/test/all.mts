// Run by tests/e2e/editors/vscode.rs, which lays out the files, installs the .vsix and checks what is saved.

import "./extension.test.mts";
import "./projects.test.mts";
