-- Not public: the plain copy that aktune compares all else with. It has a scan's loads and stores.
---@type Operation
return { untuned = function() return "copy" end, install = require("operations.scan").install }
