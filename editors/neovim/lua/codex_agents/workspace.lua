-- What the server must be told, beyond what Neovim's client tells it.
local M = {}

--- The repository that Neovim is working in. Outside one, only open files' projects are checked.
---@return lsp.WorkspaceFolder[]
local function working_folders()
  local root = vim.fs.root(vim.fn.getcwd(-1, -1), '.git')
  return root and { { uri = vim.uri_from_fname(root), name = root } } or {}
end

--- Has the server check every project in the working folder's repository, and follow `:cd`.
---@param client vim.lsp.Client
function M.follow_working_folder(client)
  local folders = {} ---@type lsp.WorkspaceFolder[]
  local function tell()
    local now = working_folders()
    if not client:is_stopped() and not vim.deep_equal(now, folders) then
      client:notify('workspace/didChangeWorkspaceFolders', { event = { added = now, removed = folders } })
      folders = now
    end
  end
  tell()
  local group = vim.api.nvim_create_augroup('codex_agents.workspace', {})
  vim.api.nvim_create_autocmd('DirChanged', { group = group, pattern = 'global', callback = tell })
end

--- Sends `didSave` for an unchanged buffer of a deleted file, or a new server would take it for a new file.
---@param client vim.lsp.Client
---@param buffer integer
function M.tell_if_deleted(client, buffer)
  local has_text = vim.api.nvim_buf_get_offset(buffer, vim.api.nvim_buf_line_count(buffer)) > 1
  if has_text and not vim.bo[buffer].modified and not vim.uv.fs_stat(vim.api.nvim_buf_get_name(buffer)) then
    client:notify('textDocument/didSave', { textDocument = { uri = vim.uri_from_bufnr(buffer) } })
  end
end

return M
