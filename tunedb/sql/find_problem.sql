SELECT id FROM problems
WHERE (operation, layout, src, acc, dst, op, features, width, length_class, slices_class)
    = (:operation, :layout, :src, :acc, :dst, :op, :features, :width, :length_class, :slices_class)
