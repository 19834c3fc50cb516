vim.api.nvim_create_user_command('CodexAgents', function()
  require('codex_agents').list()
end, { desc = "List Codex's agents with their models and prices" })

vim.api.nvim_create_user_command('CodexAgentsFix', function(command)
  require('codex_agents').fix(command.fargs[1], command.bang)
end, { nargs = '?', bang = true, desc = 'Fix this project, or one rule. With !, unsafe fixes too' })

vim.api.nvim_create_user_command('CodexAgentsHook', function(command)
  require('codex_agents').hook(command.fargs[1] or 'status', command.bang)
end, {
  nargs = '?',
  bang = true,
  complete = function()
    return { 'status', 'install', 'uninstall' }
  end,
  desc = "Manage the hook inside Codex. With !, the project's and not your own",
})

vim.api.nvim_create_user_command('CodexAgentsRefresh', function()
  require('codex_agents').refresh()
end, { desc = "Refresh Codex's catalog of models" })
