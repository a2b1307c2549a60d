-- With :before, only a tuning from an earlier run than that.
DELETE FROM tunings
WHERE device = @device AND problem = @problem
  AND (:before IS NULL OR (SELECT started FROM runs WHERE id = run) < :before)
