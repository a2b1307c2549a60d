INSERT INTO tunings (device, problem, run, label, call, bytes, copy_seconds, default_algorithm,
                     default_seconds, visits, gain_low, gain_high, seal)
VALUES (@device, @problem, (SELECT id FROM runs WHERE device = @device AND started = :run), :label,
        :call, :bytes, :copy_seconds, :default_algorithm, :default_seconds, :visits, :gain_low,
        :gain_high, :seal)
ON CONFLICT DO NOTHING
RETURNING id
