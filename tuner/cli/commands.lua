-- The commands of aktune; the first runs when none is named. A command has
--   module    the file in this folder that has a function of its name, if not the file of its name
--   operand   as --help shows it: "FILE" is required and "[FILE]" optional
--   summary   one line
--   takes     its options, besides those of every command
--   one_of    sets of options, of each of which at most one may be given
local CALL = "op axis exclusive reverse may-vary skip-nan out-type acctype op-source map store init neutral scale "
local PROBLEM = CALL .. "operation type shape in-place segments indices columns "

return {
  always = "db variants parent json help ",
  describing = PROBLEM .. "types ops shapes",

  { name = "tune", summary = "Measure a device and store its best settings.",
    details = "With no options it spends two minutes on the common problems, on the first GPU or\n"
      .. "else on every CPU device; --device also takes all. Another run goes on from where\n"
      .. "the last one stopped. --algorithm NAME explores only that algorithm.",
    example = "aktune tune --types i32,f64 --shapes 2^20,2^26 --budget 90s",
    takes = PROBLEM .. "types ops shapes algorithm budget deadline exhaustive workload fresh allow-busy seed device",
    one_of = { "types type", "ops op op-source", "shapes shape" } },

  { name = "devices", module = "stored", summary = "List the devices, their limits, and whether each is tuned.",
    details = "If one is missing, aktune doctor says why.",
    example = "aktune devices --json" },

  { name = "doctor", summary = "Say which drivers and files were found, and how to get the rest.",
    example = "aktune doctor" },

  { name = "show", module = "stored", summary = "List the stored choices.",
    details = "A choice is stale if it was measured with another version's kernels. Auto uses it\n"
      .. "while it is legal, and the next aktune tune confirms or drops it first.",
    example = "aktune show --device host",
    takes = "device" },

  { name = "explain", module = "inspect", summary = "Say what Auto would pick for a problem, and why.",
    details = "The problem is an inclusive sum of 2^24 i32 unless the options say otherwise.",
    example = "aktune explain --type f32 --shape 4096x4096 --axis 0",
    takes = PROBLEM .. "workload algorithm device" },

  { name = "scan", operand = "[IN.npy]", summary = "Scan a NumPy file, or the numbers in --values.",
    details = "The result has the input's shape. As in NumPy, sums and products of narrow integers\n"
      .. "have 64 bits unless --out-type says otherwise. For CSV or text, use the Python package.",
    example = "aktune scan --values 1,2,3,4 --exclusive",
    takes = CALL .. "output values type shape heads keys offsets algorithm device",
    one_of = { "heads keys offsets" } },

  { name = "bench", module = "inspect", summary = "Time algorithms beside a copy of the same bytes.",
    details = 'Each --algorithm (Auto if there is none, or for "auto") is verified, then timed in turn\n'
      .. "with the device's fastest copy for one second or --budget. Nothing is stored.",
    example = "aktune bench --type f32 --shape 2^22",
    takes = PROBLEM .. "workload algorithm budget seed device" },

  { name = "variants", module = "inspect", summary = "List the algorithms, their parameters, and where each runs.",
    details = "Defaults, and the values that the tuner tries, suit the device and the problem.",
    example = "aktune variants --type f64",
    takes = PROBLEM .. "copy device",
    one_of = { "copy json" } },

  { name = "emit", module = "inspect", summary = "Print the generated kernels.",
    example = "aktune emit --target cuda:sm_90 --type f32 --algorithm decoupled_lookback",
    takes = PROBLEM .. "algorithm target resources device",
    one_of = { "target device" } },

  { name = "check", summary = "Check a device, a variant or a custom operator for wrong results.",
    details = "Runs the conformance cases with every algorithm of the device, or with --algorithm.\n"
      .. "With --op-source, looks for a counterexample to associativity on --type (i32).",
    example = "aktune check --device host",
    takes = "algorithm large op-source type neutral deadline seed device",
    one_of = { "op-source algorithm", "op-source large" } },

  { name = "report", module = "export", summary = "Write one self-contained page of plots.",
    example = "aktune report -o tuning.html",
    takes = "output" },

  { name = "export", summary = "Print the database as JSON, for aktune import on another machine.",
    example = "aktune export -o tuning.json",
    takes = "output csv choices-only",
    one_of = { "csv json", "csv choices-only" } },

  { name = "import", module = "export", operand = "FILE", summary = "Merge an export into the database.",
    details = "All of the file is merged or none. Of two tunings of one problem the later stays.",
    example = "aktune import tuning.json" },
}
