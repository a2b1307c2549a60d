INSERT INTO measurements (run, problem, stage, algorithm, source_hash, bytes, status, reason,
                          seconds, samples)
VALUES ((SELECT id FROM runs WHERE device = @device AND started = :run), @problem, :stage,
        :algorithm, :source_hash, :bytes, :status, :reason, :seconds, :samples)
ON CONFLICT DO UPDATE SET status = :status, reason = :reason, seconds = :seconds, samples = :samples
