SELECT id, operation, layout, src, acc, dst, op, features, width, length_class, slices_class
FROM problems
WHERE id IN (SELECT problem FROM tunings WHERE device = @device)
   OR :measured AND id IN (SELECT problem FROM measurements JOIN runs ON runs.id = run
                           WHERE device = @device)
ORDER BY operation, layout DESC, op, width, src, acc, dst, features, length_class, slices_class
