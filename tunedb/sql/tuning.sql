SELECT tunings.id, started AS run, label, call, bytes, copy_seconds, default_algorithm,
       default_seconds, visits, gain_low, gain_high, seal
FROM tunings JOIN runs ON runs.id = tunings.run
WHERE tunings.device = @device AND problem = @problem
