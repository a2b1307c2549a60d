-- A near device is the same one under another driver or, in shipped data, of the same architecture.
WITH fitting AS (
  SELECT id, name = :name AND compute_units = :compute_units
             AND (:shipped OR driver = :driver) AS exact
  FROM devices
  WHERE backend = :backend
    AND (name = :name AND compute_units = :compute_units
         OR :shipped AND architecture = :architecture AND architecture <> '')
)
SELECT exact, operation, layout, src, acc, dst, op, features, width, length_class, slices_class,
       algorithm, variant_hash, algorithm = default_algorithm AS is_default, runs.version,
       :shipped AS shipped
FROM fitting
JOIN tunings ON tunings.device = fitting.id
JOIN problems ON problems.id = tunings.problem
JOIN runs ON runs.id = tunings.run
JOIN choices ON choices.tuning = tunings.id
WHERE operation = :operation AND layout = :layout
ORDER BY exact DESC,
         (src, acc, dst, op) = (:src, :acc, :dst, :op) DESC,
         abs(width - :width),
         features = :features DESC,
         abs(length_class - :length_class) + abs(slices_class - :slices_class),
         length_class + slices_class, -- between two sizes, the smaller one's tiles surely fill
         acc = :acc DESC,
         op = :op DESC,
         started DESC,
         tunings.id,
         place
