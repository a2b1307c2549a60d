SELECT algorithm, variant_hash, source_hash, reproducible, seconds
FROM choices WHERE tuning = @tuning ORDER BY place
