local server = require('codex_agents.server')

local M = {}

---@param module string
---@param text string
---@param location? lsp.Location
---@return vim.quickfix.entry
local function entry(module, text, location)
  local filename = location and vim.uri_to_fname(location.uri)
  return {
    module = module,
    text = text,
    filename = filename,
    lnum = location and location.range.start.line + 1,
  }
end

---@param agent codex_agents.Agent
---@return vim.quickfix.entry
local function agent_entry(agent)
  local parts = { agent.summary }
  vim.list_extend(parts, { agent.health ~= 'sound' and agent.verdict or nil })
  return entry(agent.name, table.concat(parts, ' · '), agent.problem or agent.location)
end

---@param team codex_agents.Team
---@return vim.quickfix.entry[]
local function entries(team)
  local items = vim.tbl_map(function(notice)
    return entry(notice.title, notice.text, notice.location)
  end, team.notices)
  vim.list_extend(items, { team.total and entry(team.total.title, team.total.details[1]) })
  table.insert(items, agent_entry(team.parent))
  return vim.list_extend(items, vim.tbl_map(agent_entry, team.agents))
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
---@param command fun(client: vim.lsp.Client, ...: any)
---@return fun(...: any)
local function with_server(command)
  return function(...)
    local ok, problem = pcall(function(...)
      command(server.connect(), ...)
    end, ...)
    if not ok then
      vim.notify(tostring(problem), vim.log.levels.ERROR)
    end
  end
end

--- Lists the agents in the quickfix window, failures first, and then the dearest.
M.list = with_server(function(client)
  local team, status = server.team(client)
  local title = ('Agents on Codex %s, with prices per million tokens in and out'):format(status.codexVersion)
  vim.fn.setqflist({}, ' ', { title = title, items = entries(team), quickfixtextfunc = lines })
  vim.cmd('botright copen')
end)

--- Fixes the project in unsaved buffers. Arguments: a rule or nil, and whether to apply unsafe fixes too.
M.fix = with_server(function(client, rule, unsafe)
  server.team(client)
  server.run(client, 'fixProject', { server.subject(client), { rule = rule, unsafe = unsafe == true } })
end)

--- Applies this buffer's safe fixes before it returns, as `BufWritePre` needs.
function M.fix_buffer()
  local client = vim.lsp.get_clients({ name = server.name, bufnr = 0 })[1]
  if not client then
    return
  end
  local start = { line = 0, character = 0 }
  local response = client:request_sync('textDocument/codeAction', {
    textDocument = { uri = vim.uri_from_bufnr(0) },
    range = { start = start, ['end'] = start },
    context = { diagnostics = {}, only = { 'source.fixAll' } },
  })
  for _, action in ipairs(response and type(response.result) == 'table' and response.result or {}) do
    vim.lsp.util.apply_workspace_edit(action.edit, client.offset_encoding)
  end
end

--- Manages the hook. Arguments: `status`, `install` or `uninstall`, and whether it is the project's hook.
M.hook = with_server(function(client, action, is_shared)
  server.team(client)
  server.run(client, 'hook', { action, server.subject(client), is_shared == true })
end)

--- Has Codex fetch its catalog of models again.
M.refresh = with_server(function(client)
  server.run(client, 'refreshCatalog', {})
end)

return M
