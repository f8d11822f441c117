const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = async () => {
  const settings = vscode.workspace.getConfiguration("kcc");
  const server = { command: settings.get("path"), args: ["lsp", ...settings.get("arguments")] };
  client = new LanguageClient("kcc", "kcc", server, { documentSelector: [{ language: "kcc" }] });
  await client.start();
};

exports.deactivate = () => client?.stop();
