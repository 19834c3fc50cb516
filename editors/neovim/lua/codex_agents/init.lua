local server = require('codex_agents.server')

local M = {}

--- `$5`, `$0.20`, `$0.075`.
---@param amount number
---@return string
local function dollars(amount)
  return (('$%.4f'):format(amount):gsub('0?0$', ''):gsub('%.00$', ''))
end

---@param thread codex_agents.Thread
---@return string
local function runs_on(thread)
  local price = thread.price
  local parts = { thread.model }
  vim.list_extend(parts, { thread.effort })
  table.insert(
    parts,
    price and ('%s in, %s out'):format(dollars(price.input), dollars(price.output)) or 'no reported price'
  )
  return table.concat(parts, ' · ')
end

---@param agent codex_agents.Agent
---@return vim.quickfix.entry
local function entry(agent)
  local text = runs_on(agent)
  if agent.runs > 0 then
    text = ('%s · %d run%s'):format(text, agent.runs, agent.runs == 1 and '' or 's')
      .. (agent.median_cost_usd and ', median ' .. dollars(agent.median_cost_usd) or '')
  end
  if agent.reason then
    text = ("won't spawn: %s · %s"):format(agent.reason, text)
  end
  return {
    module = agent.file and agent.name or agent.name .. ' (built in)',
    filename = agent.file,
    text = text,
  }
end

---@param overview codex_agents.Overview
---@return vim.quickfix.entry[]
local function entries(overview)
  local items = { { module = '(parent)', text = runs_on(overview.parent) } }
  vim.list_extend(items, vim.tbl_map(entry, overview.agents))
  for _, agent in ipairs(overview.dropped) do
    table.insert(items, { module = agent.name, filename = agent.file, text = 'Codex drops this agent' })
  end
  for _, folder in ipairs(overview.untrusted) do
    table.insert(
      items,
      { module = vim.fn.fnamemodify(folder, ':~:.'), text = 'Codex skips this folder: it is not trusted' }
    )
  end
  return items
end

--- One aligned line for each entry, in place of the quickfix window's `file|line|text`.
---@param info { id: integer, start_idx: integer, end_idx: integer }
---@return string[]
local function lines(info)
  local items = vim.fn.getqflist({ id = info.id, items = true }).items
  local width = 0
  for _, item in ipairs(items) do
    width = math.max(width, vim.fn.strdisplaywidth(item.module))
  end
  return vim.tbl_map(function(item)
    local padding = (' '):rep(width - vim.fn.strdisplaywidth(item.module))
    return (('%s%s || %s'):format(item.module, padding, item.text):gsub('%c', ' '))
  end, vim.list_slice(items, info.start_idx, info.end_idx))
end

--- Shows a failure as a message, and not as a stack trace.
---@param command fun(client: vim.lsp.Client)
---@return fun()
local function with_server(command)
  return function()
    local ok, problem = pcall(function()
      command(server.connect())
    end)
    if not ok then
      vim.notify(tostring(problem), vim.log.levels.ERROR)
    end
  end
end

--- Lists the agents in the quickfix window.
M.list = with_server(function(client)
  local overview = server.overview(client)
  local title = ('Agents on Codex %s, with prices per million tokens'):format(overview.codex_version)
  vim.fn.setqflist({}, ' ', { title = title, items = entries(overview), quickfixtextfunc = lines })
  vim.cmd('botright copen')
end)

--- Has Codex fetch its catalog of models again.
M.refresh = with_server(function(client)
  client:exec_cmd({ title = 'Refresh', command = 'codexAgents.refreshCatalog' })
end)

return M
