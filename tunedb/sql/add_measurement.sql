-- A row that replaces another goes last, so that ids keep the order of measuring.
INSERT OR REPLACE INTO measurements (run, problem, stage, algorithm, source_hash, bytes, status,
                                     reason, seconds, samples)
VALUES ((SELECT id FROM runs WHERE device = @device AND started = :run), @problem, :stage,
        :algorithm, :source_hash, :bytes, :status, :reason, :seconds, :samples)
