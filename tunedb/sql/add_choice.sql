INSERT INTO choices (tuning, place, algorithm, variant_hash, source_hash, reproducible, seconds)
VALUES (@tuning, (SELECT ifnull(max(place), 0) + 1 FROM choices WHERE tuning = @tuning),
        :algorithm, :variant_hash, :source_hash, :reproducible, :seconds)
