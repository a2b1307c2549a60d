SELECT started AS run, stage, algorithm, source_hash, bytes, status, reason, seconds, samples
FROM measurements JOIN runs ON runs.id = measurements.run
WHERE device = @device AND problem = @problem
ORDER BY started, measurements.id
