vim.filetype.add({ extension = { k = "kcc" } })
vim.lsp.config("kcc", { cmd = { "kcc", "lsp" }, filetypes = { "kcc" }, root_markers = { ".git" } })
vim.lsp.enable("kcc")
