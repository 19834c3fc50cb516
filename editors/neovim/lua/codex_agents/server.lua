-- Connects to the server, and sends its `codexAgents/*` requests and commands.
local M = {}

M.name = 'codex_agents'

local patience_ms = 20000

---@class codex_agents.Status
---@field codexVersion string
---@field codexPath? string
---@field basis 'installed'|'named'|'assumed'|'pending'
---@field hasReadUsage boolean
---@field summary string
---@field confirmed? boolean It has no value while Codex is being asked.
---@field notConfirmedBecause? string
---@field problem? string

---@class codex_agents.Agent
---@field name string
---@field health 'fails'|'warning'|'unchecked'|'notLoaded'|'sound'
---@field summary string
---@field verdict string Whether it spawns, or why it doesn't.
---@field location? lsp.Location
---@field problem? lsp.Location

---@class codex_agents.Team
---@field notices { title: string, text: string, location?: lsp.Location }[]
---@field total? { title: string, details: string[] }
---@field parent codex_agents.Agent
---@field agents codex_agents.Agent[]

--- The running server, or a new one.
---@return vim.lsp.Client
function M.connect()
  local config = vim.deepcopy(vim.lsp.config[M.name])
  config.root_dir = nil
  local id = vim.lsp.start(config, { attach = false, silent = true })
  local client = id and vim.lsp.get_client_by_id(id)
  local function is_ready()
    return client ~= nil and client.initialized == true
  end
  if not client or not vim.wait(patience_ms, is_ready) then
    error('codex-agents-lsp did not start: see :checkhealth codex_agents', 0)
  end
  return client
end

---@param client vim.lsp.Client
---@param method string
---@param params table
---@return any
local function request(client, method, params)
  ---@diagnostic disable-next-line: param-type-mismatch (Neovim's type lists only the standard methods)
  local response = client:request_sync(method, params, patience_ms)
  if not (response and response.result) then
    error('codex-agents-lsp did not answer: see :checkhealth codex_agents', 0)
  end
  -- Neovim decodes `null` as `vim.NIL`, which is truthy. This turns it into nil.
  return vim.json.decode(vim.json.encode(response.result), { luanil = { object = true } })
end

--- The URI of this buffer if the server is attached to it, or else of the working folder.
---@param client vim.lsp.Client
---@return string
function M.subject(client)
  local is_attached = client.attached_buffers[vim.api.nvim_get_current_buf()]
  return is_attached and vim.uri_from_bufnr(0) or vim.uri_from_fname(vim.fn.getcwd())
end

---@param client vim.lsp.Client
---@param name string
---@param arguments any[]
function M.run(client, name, arguments)
  client:exec_cmd({ title = name, command = 'codexAgents.' .. name, arguments = arguments })
end

--- The agents for `M.subject`, once the server has heard from Codex and read the rollouts.
---@param client vim.lsp.Client
---@return codex_agents.Team, codex_agents.Status
function M.team(client)
  local params = { uri = M.subject(client) }
  -- The server asks Codex nothing until it has a set-up to answer for.
  request(client, 'codexAgents/agents', params)
  local deadline = vim.uv.now() + patience_ms
  local status ---@type codex_agents.Status
  repeat
    status = request(client, 'codexAgents/status', vim.empty_dict())
    local is_ready = status.basis ~= 'pending' and status.hasReadUsage and status.confirmed ~= nil
  until is_ready or vim.uv.now() > deadline or vim.wait(50)
  return request(client, 'codexAgents/agents', params), status
end

return M
