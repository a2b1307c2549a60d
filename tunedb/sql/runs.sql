SELECT started, version FROM runs WHERE device = @device ORDER BY started
