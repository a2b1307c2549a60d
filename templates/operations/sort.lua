-- ak_sort.
---@type Operation
return { untuned = function() return "bucket_sort" end, install = function() end }
