-- Fold a long cell of imports, so that each page opens on its idea.
function CodeBlock(block)
  local _, breaks = block.text:gsub("\n", "")
  local rest = block.text:gsub("%b()", ""):gsub("from [%w_.]+ import[^\n]*", ""):gsub("import [^\n]*", "")
  if quarto.doc.is_format("html") and breaks > 2 and rest:match("^%s*$") then
    local opening = pandoc.RawBlock("html", '<details class="code-fold"><summary>Imports</summary>')
    return { opening, block, pandoc.RawBlock("html", "</details>") }
  end
end
