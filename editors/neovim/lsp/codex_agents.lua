-- A `config_file` or a link can put Codex's files anywhere, so the server decides which are Codex's.
-- These are only the files for which it isn't worth starting.
local other_tools = { 'Cargo.toml', 'pyproject.toml', 'rust-toolchain.toml', 'rustfmt.toml' }

---@param path string
---@return boolean
local function may_be_codexs(path)
  local name = vim.fs.basename(path)
  local is_other_tools = vim.list_contains(other_tools, name) or path:find('/.cargo/', 1, true)
  local is_checked = vim.endswith(name, '.toml') or name == 'hooks.json'
  return is_checked and (path:find('/.codex/', 1, true) ~= nil or not is_other_tools)
end

---@type vim.lsp.Config
return {
  cmd = { 'codex-agents-lsp', '--stdio' },
  filetypes = { 'toml', 'json', 'jsonc' },
  -- With no root, one server has every project, and sees a change to your own config in all of them.
  root_dir = function(buffer, on_dir)
    if may_be_codexs(vim.fs.normalize(vim.api.nvim_buf_get_name(buffer), { expand_env = false })) then
      on_dir(nil)
    end
  end,
  on_init = function(client)
    require('codex_agents.workspace').follow_working_folder(client)
  end,
  on_attach = function(client, buffer)
    require('codex_agents.workspace').tell_if_deleted(client, buffer)
  end,
}
