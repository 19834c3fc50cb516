vim.api.nvim_create_user_command('CodexAgents', function()
  require('codex_agents').list()
end, { desc = "List Codex's agents with their models and prices" })

vim.api.nvim_create_user_command('CodexAgentsRefresh', function()
  require('codex_agents').refresh()
end, { desc = "Refresh Codex's catalog of models" })
