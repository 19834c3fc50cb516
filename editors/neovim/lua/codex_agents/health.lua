local server = require('codex_agents.server')

local M = {}

local function check_server()
  local client = server.connect()
  vim.health.ok(('codex-agents-lsp %s is running'):format(client.server_info.version))
  local _, status = server.team(client)
  if status.problem then
    vim.health.warn(status.problem, 'See :help codex-agents-settings for `codexPath`.')
  elseif status.codexPath then
    vim.health.ok(
      ('Codex %s is at %s'):format(status.codexVersion, vim.fn.fnamemodify(status.codexPath, ':~'))
    )
  end
  if status.confirmed then
    vim.health.ok('Codex has confirmed the saved files: what it said is among the findings')
  else
    vim.health.warn('Not confirmed by Codex: ' .. (status.notConfirmedBecause or 'it has not answered yet'))
  end
  vim.health.info(status.summary)
end

function M.check()
  vim.health.start('Codex agents')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('This plugin needs Neovim 0.11 or later')
  end
  if vim.lsp.is_enabled and not vim.lsp.is_enabled(server.name) then
    vim.health.warn('The server is not enabled', "Add `vim.lsp.enable('codex_agents')` to init.lua.")
  end
  local command = vim.lsp.config[server.name].cmd
  if type(command) == 'table' and vim.fn.executable(command[1]) == 0 then
    return vim.health.error(
      ('`%s` was not found'):format(command[1]),
      'Run `cargo install --locked --path .` in its repository.'
    )
  end
  local ok, problem = pcall(check_server)
  if not ok then
    vim.health.error(tostring(problem), 'See ' .. vim.lsp.log.get_filename())
  end
end

return M
